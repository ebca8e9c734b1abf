"""Runs one Markov chain of the fit program, in segments that continue one another."""

import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel
from numpy.typing import NDArray

from flexfit.errors import FlexfitError
from flexfit.inference.pilot import Pilot

logging.getLogger("cmdstanpy").disabled = True

STATISTICS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
    "energy": "energy__",
}
_reading = threading.Lock()  # one chain's text in memory at a time


@dataclass(frozen=True)
class Settings:
    name: str
    adapt_delta: float
    warmup: int  # a guided chain first scouts for twice as long
    max_treedepth: int = 10
    guided: bool = True  # by the pilot; otherwise plainly non-centred, with Stan's own adaptation


def dispersed_starts(pilot: Pilot, count: int, rng: np.random.Generator) -> NDArray:
    """As (chain, variable). They are twice as wide as the pilot's posterior for the population."""
    widths = np.concatenate([np.full(len(pilot.mode), 2), np.ones(pilot.variance.size)])
    return widths * rng.standard_normal((count, len(widths)))


class Chain:
    def __init__(
        self,
        program: CmdStanModel,
        data_file: Path,
        pilot: Pilot,
        settings: Settings,
        start: NDArray,
        rng: np.random.Generator,
    ) -> None:
        self._program, self._data_file, self._rng = program, data_file, rng
        self._shape, self._settings, self._size = pilot.variance.shape, settings, len(start)
        whitened, standardised = np.split(start, [len(pilot.mode)])
        self._state: dict[str, Any] = {
            "inits": {
                "whitened": whitened,
                "standardised": standardised.reshape(self._shape, order="F"),
            },
            "inv_metric": np.concatenate([np.ones(len(whitened)), pilot.variance.ravel("F")]),
            "step_size": 0.3,
            "iter_warmup": settings.warmup,
            "adapt_delta": settings.adapt_delta,
        }
        if settings.guided:
            # A window of length 0 at iteration 0 never closes, so only the step size adapts.
            self._state |= {"adapt_init_phase": 0, "adapt_metric_window": 0, "adapt_step_size": 0}

    def scout(self) -> NDArray:
        """Positions and gradients during a warm-up, as (2, step, variable), once it has settled."""
        steps = 2 * self._settings.warmup
        # cmdstanpy cannot read a run of fewer than two draws.
        options = {"iter_warmup": steps, "save_warmup": True, "save_diagnostics": True}
        with self._sample(iter_sampling=2, **options) as (_, scratch):
            with next(scratch.glob("*diagnostic*.csv")).open() as file:
                rows = np.loadtxt((row for row in file if row[0] != "#"), delimiter=",", skiprows=1)
            # Each row ends with the position, the momentum and the gradient.
            return np.array(np.hsplit(rows[steps // 4 :, -3 * self._size :], 3)[::2])

    def advance(self, count: int) -> dict[str, NDArray]:
        """The next `count` draws: `population`, `shares` and the sampler's statistics."""
        with self._sample(iter_sampling=count) as (run, _):
            last = {name: run.stan_variable(name)[-1].copy() for name in self._state["inits"]}
            if self._state["iter_warmup"]:
                tuned = {"inv_metric": run.inv_metric[0], "step_size": float(run.step_size[0])}
                self._state = tuned | {"iter_warmup": 0, "adapt_engaged": False}
            self._state["inits"] = last
            shares = run.stan_variable("share_of_range").reshape(count, *reversed(self._shape))
            statistics = run.method_variables()
            return {
                "population": run.stan_variable("population").copy(),
                "shares": shares.swapaxes(1, 2).astype(np.float32),
                **{name: statistics[column][:, 0].copy() for name, column in STATISTICS.items()},
            }

    @contextmanager
    def _sample(self, **options: Any) -> Iterator[tuple[Any, Path]]:
        """One run of Stan and the folder of its files, which last as long as the block."""
        try:
            with tempfile.TemporaryDirectory(dir=self._data_file.parent) as scratch:
                run = self._program.sample(
                    data=self._data_file,
                    chains=1,
                    seed=int(self._rng.integers(2**31)),
                    sig_figs=6,
                    max_treedepth=self._settings.max_treedepth,
                    output_dir=scratch,
                    show_progress=False,
                    **self._state | options,
                )
                with _reading:
                    yield run, Path(scratch)
        except (RuntimeError, ValueError) as error:
            raise FlexfitError(
                "A chain stopped before it finished. If it was killed, or ran out of memory or of "
                f"space in {tempfile.gettempdir()}, mend that and run the same command again. "
                f"Stan said: {str(error).partition('Command and output files')[0].strip()}"
            ) from None
