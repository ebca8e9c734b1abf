"""Simulated groups: `python -m flexfit.tasks.card_sorting.synthetic DESIGN.yaml OUTPUT.csv`."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from flexfit.config.card_sorting import Procedure, Ranges
from flexfit.config.section import Section, read_yaml
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.session import play


class Group(Section):
    """One simulated group."""

    labels: dict[str, str]
    """Its value in each group column."""
    n: int = Field(ge=2)
    """Its size."""
    parameters: tuple[float, float, float, float]
    """The centre of its μ, φ, τ and λ."""


class Design(Section):
    """A simulated study."""

    seed: int
    """Seeds the simulation."""
    procedure: Procedure = Procedure()
    """How the test is given and scored."""
    spread: float = Field(default=0, ge=0)
    """The SD of members' parameters around their group's, as a share of each default range."""
    groups: list[Group]
    """The groups."""


def members(centre: NDArray, n: int, spread: float, rng: np.random.Generator) -> NDArray:
    """Member × parameter: normal around the centre, clipped to the paper's ranges."""
    low, high = np.array(list(Ranges().bounds().values())).T
    return rng.normal(centre, spread * (high - low), (n, len(low))).clip(low, high)


def simulate_study(design: Design) -> pd.DataFrame:
    """A row of indices for each simulated participant."""
    rng = np.random.default_rng(design.seed)
    rows = []
    for group in design.groups:
        parameters = members(np.array(group.parameters), group.n, design.spread, rng)
        scores = play(parameters, design.procedure, rng)
        rows += [group.labels | dict(zip(INDICES, row, strict=True)) for row in scores.tolist()]
    ids = pd.Index([f"simulated-{i:03}" for i in range(1, len(rows) + 1)], name="participant")
    return pd.DataFrame(rows, index=ids).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate groups' card-sorting indices.")
    parser.add_argument("design", type=Path)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    design = Design.parse(read_yaml(given.design), str(given.design))
    simulate_study(design).to_csv(given.output, index=False)


if __name__ == "__main__":
    main()
