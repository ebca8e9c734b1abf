"""The same posteriors in NumPyro: a scan over trials, vectors over series, float64, and one
logarithm for ten trials."""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from flexfit.inference.pilot import run_pilot
from flexfit.inference.stand_in import StandIn
from numpyro import distributions
from numpyro.infer import NUTS, init_to_median, init_to_value

from benchmarks.sampling.outcome import Outcome, summarise
from flexfit.inference.hierarchy import Hierarchy, natural

numpyro.enable_x64()
LENGTHS = {False: (300, 900), True: (150, 450)}  # warm-up and draws, in full and short runs
TRIALS_PER_LOG = 10


def _cu(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    (gap,) = state
    return (gap + p["eta"] * (2 * (a - b) * outcome - (a + b) * gap),), gap


def _rp(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    va, vb = state
    change = jnp.where(outcome > 0, p["eta_rew"], p["eta_pun"]) * (outcome - a * va - b * vb)
    return (va + a * change, vb + b * change), va - vb


def _ewa(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    wa, wb, na, nb = state
    phi, rho = p["phi"] - 1, p["rho"] - 1
    updated = (
        wa + a * (phi * wa + outcome),
        wb + b * (phi * wb + outcome),
        na + a * (rho * na + 1),
        nb + b * (rho * nb + 1),
    )
    return updated, wa / na - wb / nb


RULES = {"cu": (_cu, [0]), "rp": (_rp, [0, 0]), "ewa": (_ewa, [0, 0, 1e-16, 1e-16])}


def _model(hierarchy: Hierarchy) -> Any:
    series, card = hierarchy.series, hierarchy.model
    position = np.arange(-(-series.length.max() // TRIALS_PER_LOG) * TRIALS_PER_LOG)[:, None]
    real = position < series.length
    choice, outcome = (
        a[np.where(real, series.offset + position, 0)] * real * 1.0
        for a in (series.choice, series.outcome)
    )
    step, start = RULES[card.name]
    low, high = np.transpose([p.range for p in card.free.values()])[..., None]
    scales = np.array([p.sigma_scale for p in card.free.values()])

    def model() -> None:
        mu = numpyro.sample("mu", distributions.Normal(jnp.zeros(len(scales))))
        sigma = numpyro.sample("sigma", distributions.HalfNormal(scales))
        z = numpyro.sample(
            "z", distributions.Normal(jnp.zeros((len(scales), len(series.participants))))
        )
        values = low + (high - low) * jax.scipy.special.ndtr(mu[:, None] + sigma[:, None] * z)
        p = dict(zip(card.free, values[:, series.participant], strict=True))
        state = tuple(jnp.full(len(series.length), value, float) for value in start)
        trials = ((choice > 0) * 1.0, (choice < 0) * 1.0, outcome)
        gap = jax.lax.scan(lambda state, trial: step(p, state, *trial), state, trials)[1]
        # The cap guards the product, and is only reached where the density is nil anyway.
        against = jnp.minimum(-choice * p["beta"] * (gap - p.get("alpha", 0)), 60)
        factors = (1 + jnp.exp(against)).reshape(-1, TRIALS_PER_LOG, len(series.length))
        numpyro.factor("choices", -jnp.log(factors.prod(axis=1)).sum())

    return model


def _at_pilot(hierarchy: Hierarchy) -> Any:
    pilot = run_pilot(hierarchy, np.random.default_rng(0))
    mu, sigma = np.split(pilot.mode, 2)
    effects = StandIn(hierarchy, pilot.likelihood).posterior(hierarchy.unpack(pilot.mode)).mean
    return init_to_value(values={"mu": mu, "sigma": sigma, "z": ((effects - mu) / sigma).T})


def run(hierarchy: Hierarchy, seed: int, short: bool, starts_at_pilot: bool) -> Outcome:
    warmup, n_draws = LENGTHS[short]
    start = _at_pilot(hierarchy) if starts_at_pilot else init_to_median
    kernel = NUTS(_model(hierarchy), init_strategy=start)
    state = kernel.init(jax.random.key(seed), warmup, model_args=(), model_kwargs={})

    def advance(state: Any, _: None) -> tuple:
        state = kernel.sample(state, (), {})
        return state, (state.z, state.num_steps, state.diverging)

    chain = (
        jax.jit(lambda s: jax.lax.scan(advance, s, length=warmup + n_draws)[1])
        .lower(state)
        .compile()
    )
    started = time.process_time()
    unconstrained, steps, diverging = jax.block_until_ready(chain(state))
    spent = time.process_time() - started
    # By hand, since NumPyro would replay the whole model for all draws at once.
    mu, log_sigma, z = (np.array(unconstrained[name][warmup:]) for name in ("mu", "sigma", "z"))
    sigma, model = np.exp(log_sigma), hierarchy.model
    values = natural(model, mu[:, None] + sigma[:, None] * z.swapaxes(1, 2))
    return summarise(
        mu[None],
        sigma[None],
        [values[None, ..., list(model.parameters).index(name)] for name in model.free],
        cpu_seconds=spent,
        gradients=int(steps.sum()),
        gradient_seconds=spent / int(steps.sum()),
        divergences=int(diverging[warmup:].sum()),
    )
