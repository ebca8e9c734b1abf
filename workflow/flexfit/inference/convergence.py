"""The standard that every fit is held to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

from flexfit.inference.posterior import Posterior

MAX_RHAT = 1.01
MAX_PARTICIPANT_RHAT = 1.05
MIN_ESS = 400
# Stan's own warnings, which bear on efficiency and are reported beside the standard.
MAX_DEPTH = 10
MIN_EBFMI = 0.3
RANKED = 16  # of participants' parameters, whose R-hat is worked out in full


@dataclass(frozen=True)
class Diagnostics:
    max_rhat: float
    min_ess_bulk: float
    min_ess_tail: float
    max_participant_rhat: float
    divergences: int
    share_at_max_depth: float = 0
    min_ebfmi: float = 1

    @classmethod
    def of(cls, fit: Posterior, divergences: int) -> Self:
        group = group_level_draws(fit)
        statistics = fit.tree["sample_stats"]
        energy = statistics["energy"].to_numpy()
        return cls(
            max_rhat=float(array_stats.rhat(group).max()),
            min_ess_bulk=float(array_stats.ess(group, method="bulk").min()),
            min_ess_tail=float(array_stats.ess(group, method="tail", prob=(0.05, 0.95)).min()),
            max_participant_rhat=float(participant_rhats(fit).max()),
            divergences=divergences,
            share_at_max_depth=float((statistics["tree_depth"] >= MAX_DEPTH).mean()),
            min_ebfmi=float(np.min(np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1))),
        )

    @property
    def shortfall(self) -> float:
        """Roughly how many times as many draws would meet the standard."""
        return max(
            MIN_ESS / min(self.min_ess_bulk, self.min_ess_tail),
            (self.max_rhat**2 - 1) / (MAX_RHAT**2 - 1),
            (self.max_participant_rhat**2 - 1) / (MAX_PARTICIPANT_RHAT**2 - 1),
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


def group_level_draws(fit: Posterior) -> NDArray:
    """Every group-level parameter and population mean, as (parameter, chain, draw)."""
    posterior = fit.tree["posterior"]
    arrays = [
        posterior[name].to_numpy()
        for name in ("mu", "sigma", "population_mean", "slope")
        if name in posterior
    ]
    later, earlier = fit.hierarchy.pairs
    if len(later):
        parameter, condition = fit.hierarchy.parameter_of, fit.hierarchy.condition_of
        correlation = posterior["correlation"].to_numpy()
        arrays.append(correlation[..., parameter[later], condition[later], condition[earlier]])
    columns = np.concatenate([array.reshape(*array.shape[:2], -1) for array in arrays], axis=-1)
    return np.moveaxis(columns, -1, 0)


def participant_rhats(fit: Posterior) -> NDArray:
    """As (parameter, participant and condition).

    Ranking all these draws would take a tenth of the fit's time. So half-chains' means and spreads
    are compared as they are, and only the worst are ranked.
    """
    found = []
    for name in fit.hierarchy.model.free:
        draws = fit.tree["posterior"][name].to_numpy()
        draws = draws.reshape(*draws.shape[:2], -1)
        halves = draws[:, : draws.shape[1] // 2 * 2].reshape(2 * len(draws), -1, draws.shape[-1])
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = [
                x.mean(axis=1).var(axis=0, ddof=1) / x.var(axis=1).mean(axis=0)
                for x in (halves, np.abs(halves - halves.mean(axis=(0, 1))))
            ]
        rhat = np.sqrt(1 + np.maximum(*ratios))
        worst = np.argsort(rhat)[-RANKED:]
        rhat[worst] = array_stats.rhat(draws[..., worst], chain_axis=0, draw_axis=1)
        found.append(np.minimum(rhat, rhat[worst].max()))
    return np.array(found)
