"""Samples a hierarchy until it meets the convergence standard, or the rounds run out."""

import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
from cmdstanpy import CmdStanModel
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from flexfit.config.models import Sampling
from flexfit.inference.chains import Chain, Settings, dispersed_starts
from flexfit.inference.convergence import Diagnostics
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.modes import count_stranded
from flexfit.inference.pilot import Pilot, run_pilot
from flexfit.inference.posterior import Fit
from flexfit.inference.stan_data import stan_data
from flexfit.inference.tuning import tune
from flexfit.models.compiler import executable
from flexfit.models.play import stan_json

log = logging.getLogger(__name__)

CHAINS = 4
MOST_KEPT = 2000  # draws per chain; longer chains are thinned
MOST_DOUBLINGS = 3  # of one run of chains
LADDER = (
    Settings("guided", adapt_delta=0.7, warmup=50, max_treedepth=6),
    Settings("guided, small steps", adapt_delta=0.9, warmup=75, max_treedepth=7),
    Settings("guided, tiny steps", adapt_delta=0.98, warmup=100, max_treedepth=8),
    Settings("non-centred", adapt_delta=0.995, warmup=600, guided=False),
)


def fit_hierarchy(
    hierarchy: Hierarchy,
    sampling: Sampling,
    seed: int,
    threads: int = 1,
    tell: Callable[[str], None] = log.debug,
    ladder: Sequence[Settings] = LADDER,
) -> Fit:
    """The posterior, with its diagnostics in `tree.attrs`. It does not depend on `threads`."""
    with ThreadPoolExecutor(threads) as pool:
        _, compiled = pool.map(executable, [hierarchy.model] * 2, ["play", "fit"])
    program = CmdStanModel(exe_file=compiled)
    started = cpu_seconds()
    rng = hierarchy.series.rng(seed)
    # Threaded BLAS would make the last digits depend on the number of cores.
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        pilot = run_pilot(hierarchy, rng)
        run = _Run(hierarchy, pilot, program, Path(scratch), sampling, threads, tell)
        for settings in ladder:
            found = run.attempt(settings, rng, has_fallback=settings is not ladder[-1])
            if found and (not found[1].misses or run.rounds == sampling.max_rounds):
                break
        assert found
        fit, diagnostics = found
        misses = diagnostics.misses
        if not misses and (stranded := count_stranded(fit, rng)):
            misses = [f"chains missed the main mode of {stranded} participant(s)"]
    fit.tree.attrs |= asdict(diagnostics) | {
        "converged": int(not misses),
        "misses": ", ".join(misses),
        "rounds": run.rounds,
        "cpu_seconds": cpu_seconds() - started,
        "sampler_seconds": run.seconds,
    }
    return fit


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


class _Run:
    def __init__(
        self,
        hierarchy: Hierarchy,
        pilot: Pilot,
        program: CmdStanModel,
        scratch: Path,
        sampling: Sampling,
        threads: int,
        tell: Callable[[str], None],
    ) -> None:
        self.hierarchy, self.program, self.data_file = hierarchy, program, scratch / "data.json"
        self.pilot, self.sampling, self.threads, self.tell = pilot, sampling, threads, tell
        self.rounds = 0
        self.seconds = 0.0  # of CPU time inside Stan's sampler

    def attempt(
        self, settings: Settings, rng: np.random.Generator, has_fallback: bool
    ) -> tuple[Fit, Diagnostics] | None:
        """Doubles the chains for as long as more draws could help.

        Gives up at the first divergent chain if safer settings will follow, and returns None.
        """
        starts = dispersed_starts(self.pilot, CHAINS, rng)
        if settings.guided:
            tracks = self._each(Chain.scout, self._chains(self.pilot, settings, starts, rng))
            self.pilot, starts = tune(self.pilot, *np.stack(list(tracks), axis=1))
        pilot = self.pilot if settings.guided else self.pilot.non_centred()
        chains = self._chains(pilot, settings, starts, rng)
        kept: list[dict[str, NDArray]] = []
        length, segments, thin, divergences = self.sampling.draws, 0, 1, 0
        for doubling in range(MOST_DOUBLINGS + 1):
            self.rounds += 1
            last_round = self.rounds == self.sampling.max_rounds
            if 2**doubling * length > thin * MOST_KEPT:
                thin *= 2
                kept = [_thinned(segment, 2) for segment in kept]
            while segments < 2**doubling:
                segments += 1
                goal = f"draw {segments * length} ({settings.name})"
                segment = self._advance(chains, goal, has_fallback and not last_round)
                if segment is None:
                    self.tell("a chain diverged, so all start again with safer settings")
                    return None
                divergences += int(segment["diverging"].sum())
                kept.append(_thinned(segment, thin))
            kept = [{name: np.concatenate([s[name] for s in kept], axis=1) for name in kept[0]}]
            fit = Fit.from_draws(self.hierarchy, kept[0])
            fit.tree.attrs |= {"sampler": settings.name, "iterations": segments * length}
            diagnostics = Diagnostics.of(fit, divergences)
            if not diagnostics.misses or last_round:
                break
            self.tell(f"short of the standard ({', '.join(diagnostics.misses)})")
            if divergences or diagnostics.max_rhat > 1.2:
                break
        return fit, diagnostics

    def _chains(
        self, pilot: Pilot, settings: Settings, starts: NDArray, rng: np.random.Generator
    ) -> list[Chain]:
        self.data_file.write_bytes(stan_json(stan_data(self.hierarchy, pilot)))
        return [
            Chain(self.program, self.data_file, pilot, settings, start, own)
            for start, own in zip(starts, rng.spawn(CHAINS), strict=True)
        ]

    def _each[T](self, work: Callable[[Chain], T], chains: list[Chain]) -> Iterator[T]:
        self.seconds -= sum(os.times()[2:4])
        with ThreadPoolExecutor(self.threads) as pool:
            yield from pool.map(work, chains)
        self.seconds += sum(os.times()[2:4])

    def _advance(
        self, chains: list[Chain], goal: str, may_give_up: bool
    ) -> dict[str, NDArray] | None:
        segments: list[dict[str, NDArray]] = []
        given_up = threading.Event()

        def advance(chain: Chain) -> dict[str, NDArray] | None:
            if given_up.is_set():
                return None
            segment = chain.advance(self.sampling.draws)
            if may_give_up and segment["diverging"].any():
                given_up.set()
            return segment

        for segment in filter(None, self._each(advance, chains)):
            segments.append(segment)
            self.tell(f"chain {len(segments)} of {CHAINS} reached {goal}")
        if given_up.is_set():
            return None
        return {name: np.stack([segment[name] for segment in segments]) for name in segments[0]}


def _thinned(segment: dict[str, NDArray], step: int) -> dict[str, NDArray]:
    return {name: np.ascontiguousarray(array[:, ::step]) for name, array in segment.items()}
