"""Writes pyhgf.json. Run it in an environment of its own, with pyhgf==0.3.2."""

import json
from pathlib import Path

import jax
import numpy as np
from pyhgf.model import Network

jax.config.update("jax_enable_x64", True)
inputs = (np.random.default_rng(1).random(60) < np.repeat([0.75, 0.25] * 3, 10)).astype(int)
cases = []
for omega, log_theta in [(-2, -3.5066), (-4, -2), (-2.5, -6)]:
    network = (
        Network(volatility_updates="eHGF", mean_field_updates=True, precision_clipping_value=1e-3)
        .add_nodes(kind="binary-state")
        .add_nodes(value_children=0, mean=0.0, precision=1000.0, tonic_volatility=float(omega))
        .add_nodes(
            volatility_children=1, mean=1.0, precision=1000.0, tonic_volatility=log_theta * 1.0
        )
        .input_data(inputs.astype(float))
    )
    case = {"omega": omega, "log_theta": log_theta}
    for level in (2, 3):
        node = network.node_trajectories[level - 1]
        case[f"m{level}"] = np.round(np.array(node["mean"]), 9).tolist()
        case[f"s{level}"] = np.round(1 / np.array(node["precision"]), 9).tolist()
    cases.append(case)
Path(__file__).with_name("pyhgf.json").write_text(
    json.dumps({"inputs": inputs.tolist(), "cases": cases}) + "\n"
)
