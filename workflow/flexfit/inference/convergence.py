"""The standard that every fit is held to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

from flexfit.inference.posterior import Fit

MAX_RHAT = 1.01
MAX_PARTICIPANT_RHAT = 1.05
MIN_ESS = 400


@dataclass(frozen=True)
class Diagnostics:
    max_rhat: float
    min_ess_bulk: float
    min_ess_tail: float
    max_participant_rhat: float
    divergences: int

    @classmethod
    def of(cls, fit: Fit, divergences: int) -> Self:
        group = group_level_draws(fit)
        posterior = fit.tree["posterior"]
        participant_rhats = [
            array_stats.rhat(posterior[name].to_numpy(), chain_axis=0, draw_axis=1).max()
            for name in fit.hierarchy.model.free
        ]
        return cls(
            max_rhat=float(array_stats.rhat(group).max()),
            min_ess_bulk=float(array_stats.ess(group, method="bulk").min()),
            min_ess_tail=float(array_stats.ess(group, method="tail", prob=(0.05, 0.95)).min()),
            max_participant_rhat=float(np.max(participant_rhats)),
            divergences=divergences,
        )

    @property
    def misses(self) -> list[str]:
        """How the fit falls short. A diagnostic that is not a number falls short too."""
        checks = {
            f"R-hat {self.max_rhat:.3f}": self.max_rhat <= MAX_RHAT,
            f"bulk ESS {self.min_ess_bulk:.0f}": self.min_ess_bulk >= MIN_ESS,
            f"tail ESS {self.min_ess_tail:.0f}": self.min_ess_tail >= MIN_ESS,
            f"participants' R-hat {self.max_participant_rhat:.3f}": self.max_participant_rhat
            <= MAX_PARTICIPANT_RHAT,
            f"{self.divergences} divergent": self.divergences == 0,
        }
        return [figure for figure, met in checks.items() if not met]


def group_level_draws(fit: Fit) -> NDArray:
    """Every group-level parameter and population mean, as (parameter, chain, draw)."""
    posterior = fit.tree["posterior"]
    arrays = [
        posterior[name].to_numpy()
        for name in ("mu", "sigma", "population_mean", "slope")
        if name in posterior
    ]
    if "correlation" in posterior:
        row, column = np.tril_indices(fit.hierarchy.n_conditions, -1)
        arrays.append(posterior["correlation"].to_numpy()[..., row, column])
    columns = np.concatenate([array.reshape(*array.shape[:2], -1) for array in arrays], axis=-1)
    return np.moveaxis(columns, -1, 0)
