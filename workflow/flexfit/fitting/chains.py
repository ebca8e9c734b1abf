"""Runs one Markov chain of the fit program, in segments that continue one another."""

import logging
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel
from numpy.typing import NDArray

from flexfit.errors import FlexfitError
from flexfit.fitting.pilot import Pilot

logging.getLogger("cmdstanpy").disabled = True

STATISTICS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
    "energy": "energy__",
}
# The many participants set the step size, so the few population parameters can stride further.
POPULATION_STRIDE = 1.5
_reading = threading.Lock()  # one chain's text in memory at a time


@dataclass(frozen=True)
class Settings:
    name: str
    adapt_delta: float
    warmup: int
    guided: bool = True  # by the pilot's likelihoods; otherwise plainly non-centred
    adapts_metric: bool = False
    max_treedepth: int = 10


class Chain:
    def __init__(
        self,
        program: CmdStanModel,
        data_file: Path,
        pilot: Pilot,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self._program, self._data_file, self._rng = program, data_file, rng
        self._shape, self._max_treedepth = pilot.variance.shape, settings.max_treedepth
        # Starts are twice as wide as the pilot's posterior for the population.
        self._state: dict[str, Any] = {
            "inits": {
                "whitened": 2 * rng.standard_normal(len(pilot.mode)),
                "standardised": rng.standard_normal(self._shape),
            },
            "inv_metric": np.concatenate(
                [np.full(len(pilot.mode), POPULATION_STRIDE**2), pilot.variance.ravel("F")]
            ),
            "step_size": 0.3,
            "iter_warmup": settings.warmup,
            "adapt_delta": settings.adapt_delta,
        }
        if not settings.adapts_metric:
            # A window of length 0 at iteration 0 never closes, so only the step size adapts.
            self._state |= {"adapt_init_phase": 0, "adapt_metric_window": 0, "adapt_step_size": 0}

    def advance(self, count: int) -> dict[str, NDArray]:
        """The next `count` draws: `population`, `shares` and the sampler's statistics."""
        scratch = tempfile.mkdtemp(dir=self._data_file.parent)
        try:
            run = self._program.sample(
                data=self._data_file,
                chains=1,
                seed=int(self._rng.integers(2**31)),
                iter_sampling=count,
                sig_figs=6,
                max_treedepth=self._max_treedepth,
                output_dir=scratch,
                show_progress=False,
                **self._state,
            )
            with _reading:
                return self._read(run, count)
        except (RuntimeError, ValueError) as error:
            raise FlexfitError(
                "A chain stopped before it finished. If it was killed, or ran out of memory or of "
                f"space in {tempfile.gettempdir()}, mend that and run the same command again. "
                f"Stan said: {str(error).partition('Command and output files')[0].strip()}"
            ) from None
        finally:
            shutil.rmtree(scratch)

    def _read(self, run: Any, count: int) -> dict[str, NDArray]:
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
