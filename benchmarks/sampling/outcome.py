"""What each contestant hands back, and how two of them are compared."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray


@dataclass(frozen=True)
class Estimates:
    mean: NDArray
    error: NDArray  # Monte Carlo
    ess: NDArray

    @classmethod
    def of(cls, draws: NDArray) -> Estimates:
        """From (chain, draw, ...)."""
        flat = np.moveaxis(draws.reshape(*draws.shape[:2], -1), -1, 0).astype(float)
        return cls(flat.mean(axis=(1, 2)), array_stats.mcse(flat), array_stats.ess(flat))

    def z(self, other: Estimates) -> NDArray:
        return (self.mean - other.mean) / np.hypot(self.error, other.error)


@dataclass(frozen=True)
class Outcome:
    group: Estimates  # mu, then sigma
    cpu_seconds: float  # with warm-up, and without compiling
    gradient_seconds: float
    divergences: int
    converged: bool | None = None

    @property
    def rate(self) -> float:
        return float(self.group.ess.min() / self.cpu_seconds)


def summarise(mu: NDArray, sigma: NDArray, **figures: object) -> Outcome:
    group = np.concatenate([a.reshape(*a.shape[:2], -1) for a in (mu, sigma)], axis=-1)
    return Outcome(Estimates.of(group), **figures)  # type: ignore[arg-type]
