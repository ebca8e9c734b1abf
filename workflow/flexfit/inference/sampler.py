"""Samples a hierarchy until it meets the convergence standard, or more sampling will not help."""

import logging
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from flexfit.config.models import Sampling
from flexfit.inference.chains import Runner, Stretch
from flexfit.inference.convergence import MAX_DEPTH, Diagnostics
from flexfit.inference.density import Density, States
from flexfit.inference.guides import first_guess, learn_guide
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.modes import Modes, find_modes, jump
from flexfit.inference.posterior import Posterior
from flexfit.models.compiler import sampler

log = logging.getLogger(__name__)

CHAINS = 4
WARM_UP = ((30, 5), (60, 6), (50, 7))  # each window's draws and tree depth
ADAPT_DELTA = 0.8
SHORTER_STEP = 0.6  # after a divergence
STRETCH, SHORT_STRETCH = 250, 25  # draws between jumps, and where a participant has several modes
MOST_KEPT = 2000  # draws per chain; longer chains are thinned
MOST_DOUBLINGS = 4
SECONDS_BETWEEN_NEWS = 15


def fit_hierarchy(
    hierarchy: Hierarchy,
    sampling: Sampling,
    seed: int,
    threads: int = 1,
    tell: Callable[[str], None] = log.debug,
) -> Posterior:
    """The posterior, with its diagnostics in `tree.attrs`. It does not depend on `threads`."""
    with ThreadPoolExecutor(threads) as pool:
        for compiling in (pool.submit(sampler), pool.submit(lambda: hierarchy.likelihood)):
            compiling.result()
    started, in_stan = cpu_seconds(), sum(os.times()[2:4])
    # Threaded BLAS would make the last digits depend on the number of cores.
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        run = _Run(hierarchy, hierarchy.series.rng(seed), Path(scratch), threads, tell)
        fit, diagnostics = run.sample(sampling)
    fit.tree.attrs |= asdict(diagnostics) | {
        "converged": int(not diagnostics.misses),
        "misses": ", ".join(diagnostics.misses),
        "rounds": run.rounds,
        "iterations": run.drawn[0],
        "sampler": f"guided, jumps every {run.stretch}",
        "restarted_chains": run.restarts,
        "gradients": run.gradients,
        "cpu_seconds": cpu_seconds() - started,
        "sampler_seconds": sum(os.times()[2:4]) - in_stan,
    }
    return fit


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


class _Run:
    """Four chains that share a guide and a step size. Making one warms them up."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        rng: np.random.Generator,
        scratch: Path,
        threads: int,
        tell: Callable[[str], None],
    ) -> None:
        self.hierarchy, self.scratch, self.threads, self.tell = hierarchy, scratch, threads, tell
        self.rng, self.rngs = rng, rng.spawn(CHAINS)
        self.kept: list[list[Stretch]] = [[] for _ in range(CHAINS)]
        self.drawn, self.thin = [0] * CHAINS, 1
        self.rounds, self.restarts, self.gradients = 1, 0, 0
        self.last_news = time.monotonic()

        seen = first_guess(hierarchy, 100, rng)
        self.ends, self.step_size = [seen[c : c + 1] for c in range(CHAINS)], 0.3
        self.modes: Modes | None = None
        for window, (count, depth) in enumerate(WARM_UP):
            self._guide(seen, search=window == 1)
            stretches = self._advance(dict.fromkeys(range(CHAINS), count), depth, ADAPT_DELTA)
            steps = [stretch.statistics["step_size"][-1] for stretch in stretches]
            self.step_size = float(np.exp(np.log(steps).mean()))
            seen = States.joined([stretch.states[count // 4 :] for stretch in stretches])
            self._news(f"warming up, part {window + 1} of {len(WARM_UP)} done")

    def _guide(self, seen: States, search: bool = False) -> None:
        guide = learn_guide(self.hierarchy, seen, 0.7)
        self.runner = Runner(Density(self.hierarchy, guide), self.scratch)
        if search:
            population = self.hierarchy.unpack(seen.population.mean(axis=0))
            self.modes = find_modes(self.hierarchy, population, self.rng)
            self.stretch = SHORT_STRETCH if self.modes.divided.any() else STRETCH

    def _advance(self, counts: dict[int, int], depth: int, adapt_delta: float = 0) -> list[Stretch]:
        def advance(chain: int) -> Stretch:
            start, rng = self.ends[chain], self.rngs[chain]
            if self.modes:
                start = jump(self.hierarchy, self.modes, start, rng)
            stretch = self.runner.run(start, counts[chain], self.step_size, depth, rng, adapt_delta)
            self.ends[chain] = States.joined([stretch.states[-1:]])
            return stretch

        with ThreadPoolExecutor(self.threads) as pool:
            stretches = list(pool.map(advance, counts))
        self.gradients += int(sum(stretch.statistics["n_steps"].sum() for stretch in stretches))
        return stretches

    def _news(self, text: str) -> None:
        if time.monotonic() - self.last_news > SECONDS_BETWEEN_NEWS:
            self.last_news = time.monotonic()
            self.tell(text)

    def _reach(self, length: int, max_rounds: int) -> int:
        """Brings every chain to this length, and returns the divergences that it had to keep.

        A chain that diverges starts again from where it is, and all go on with shorter steps.
        """
        divergences, started, done = 0, time.monotonic(), 0
        while short := [chain for chain in range(CHAINS) if self.drawn[chain] < length]:
            stretches = self._advance(
                {chain: min(self.stretch, length - self.drawn[chain]) for chain in short}, MAX_DEPTH
            )
            counts = [int(stretch.statistics["diverging"].sum()) for stretch in stretches]
            retries = any(counts) and self.rounds < max_rounds
            for chain, stretch, count in zip(short, stretches, counts, strict=True):
                first = -self.drawn[chain] % self.thin
                self.kept[chain].append(stretch[first :: self.thin].compact())
                self.drawn[chain] += len(stretch)
                if retries and count:
                    self.kept[chain], self.drawn[chain] = [], 0
                    self.restarts += 1
                else:
                    divergences += count
            if retries:
                self.rounds += 1
                self.step_size *= SHORTER_STEP
                self.tell("a chain diverged, so it starts again and all take shorter steps")
            done += sum(map(len, stretches))
            left = (time.monotonic() - started) * (CHAINS * length - sum(self.drawn)) / done
            eta = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} minutes"
            self._news(f"draw {min(self.drawn):,} of {length:,}; about {eta} left in this round")
        return divergences

    def sample(self, sampling: Sampling) -> tuple[Posterior, Diagnostics]:
        """Doubles the chains for as long as that could meet the standard."""
        for doublings in range(MOST_DOUBLINGS + 1):
            length = sampling.draws * 2**doublings
            if length > self.thin * MOST_KEPT:
                self.thin *= 2
                self.kept = [[Stretch.joined(parts)[::2]] for parts in self.kept]
            divergences = self._reach(length, sampling.max_rounds)
            chains = [Stretch.joined(parts) for parts in self.kept]
            self.kept = [[chain] for chain in chains]
            fit = Posterior.from_draws(self.hierarchy, chains)
            diagnostics = Diagnostics.of(fit, divergences)
            doublings_left = min(MOST_DOUBLINGS - doublings, sampling.max_rounds - self.rounds)
            if not diagnostics.misses or not doublings_left:
                break
            if doublings and diagnostics.shortfall > 2 * 2**doublings_left:
                break
            self.rounds += 1
            self.tell(f"short of the standard ({', '.join(diagnostics.misses)}); sampling on")
        return fit, diagnostics
