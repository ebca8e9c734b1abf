"""Samples a hierarchy until it meets the convergence standard, or more sampling will not help."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from flexfit.config.models import Sampling
from flexfit.inference.causes import cause
from flexfit.inference.chains import Runner, Stretch
from flexfit.inference.convergence import MAX_DEPTH, Diagnostics, participant_rhats
from flexfit.inference.density import Density, States
from flexfit.inference.guides import first_guess, is_rough, learn_guide
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.modes import Jumps, find_modes, scattered
from flexfit.inference.posterior import Posterior
from flexfit.models.compiler import sampler

log = logging.getLogger(__name__)

CHAINS = 4
WARM_UP = ((30, 5), (60, 6), (50, 7))  # each window's draws and tree depth
ADAPT_DELTA = 0.8
SHORTER_STEP = 0.6  # after a divergence
ROUGH_STEP = 0.15  # the least that a rough likelihood starts with
STRETCH, SHORT_STRETCH = 250, 10  # draws between jumps: for everyone, and for those in need
STARTS, CANDIDATES = 8, 40  # for each participant, in the search for modes and in a jump
STUCK_DRAWS = 100  # between independent ones, beyond which a participant counts as stuck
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
        "rounds": run.rounds + run.mends,
        "iterations": run.drawn[0],
        "sampler": f"guided with jumps every {run.stretch} draws",
        "divided_participants": int(run.divided.sum()),
        "rough_likelihood": int(run.rough),
        "restarted_chains": run.restarts,
        "gradients": run.gradients,
        "cpu_seconds": cpu_seconds() - started,
        "sampler_seconds": sum(os.times()[2:4]) - in_stan,
    }
    fit.tree.attrs["cause"] = cause(fit)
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
        self.rounds, self.mends, self.restarts, self.gradients = 1, 0, 0, 0
        self.last_news = time.monotonic()

        # Participants with several modes need frequent jumps. Under a rough likelihood all do.
        self.divided, self.rough = np.zeros(hierarchy.n_people, dtype=bool), False
        self.jumps: list[Jumps] = []

        seen = first_guess(hierarchy, 100, rng)
        self.ends, self.step_size = [seen[c : c + 1] for c in range(CHAINS)], 0.3
        for window, (count, depth) in enumerate(WARM_UP):
            self._learn(seen, search=window == 1)
            tuned_to = 0 if self.rough else ADAPT_DELTA
            stretches = self._advance(dict.fromkeys(range(CHAINS), count), depth, tuned_to)
            steps = [stretch.statistics["step_size"][-1] for stretch in stretches]
            self.step_size = float(np.exp(np.log(steps).mean()))
            seen = States.joined([stretch.states[count // 4 :] for stretch in stretches])
            if window and self.step_size < ROUGH_STEP:
                self._find_cliff(seen)
            self._news(f"warming up, part {window + 1} of {len(WARM_UP)} done")
        self.seen = seen

    def _learn(self, seen: States, search: bool) -> None:
        hierarchy = self.hierarchy
        guide = learn_guide(hierarchy, seen, self.rough)
        self.runner = Runner(Density(hierarchy, guide), self.scratch)
        if not search:
            return
        # As wide a population as the draws allow, since a second mode may matter only under one.
        wide, sigma = seen.population.mean(axis=0), hierarchy.places.sigma
        wide[sigma] += 3 * seen.population[:, sigma].std(axis=0)
        population = hierarchy.unpack(wide)
        starts = [seen.thinned(CHAINS).effects, scattered(hierarchy, population, STARTS, self.rng)]
        modes = find_modes(hierarchy, population, np.concatenate(starts))
        self.divided |= modes.divided
        self.jumps = [Jumps(hierarchy, modes, seen, np.arange(hierarchy.n_people), CANDIDATES)]
        if len(people := np.flatnonzero(self.divided | self.rough)):
            candidates = CANDIDATES * min(6, hierarchy.n_people // len(people) + 1)
            self.jumps.append(Jumps(hierarchy, modes, seen, people, candidates))

    @property
    def stretch(self) -> int:
        return SHORT_STRETCH if self.jumps[1:] else STRETCH

    def _advance(self, counts: dict[int, int], depth: int, adapt_delta: float = 0) -> list[Stretch]:
        def advance(chain: int) -> Stretch:
            start, rng = self.ends[chain], self.rngs[chain]
            for jump in self.jumps[bool(self.drawn[chain] % STRETCH) :]:
                start = jump(start, rng)
            stretch = self.runner.run(start, counts[chain], self.step_size, depth, rng, adapt_delta)
            self.ends[chain] = States.joined([stretch.states[-1:]])
            return stretch

        with ThreadPoolExecutor(self.threads) as pool:
            stretches = list(pool.map(advance, counts))
        self.gradients += int(sum(stretch.statistics["n_steps"].sum() for stretch in stretches))
        return stretches

    def _so_far(self) -> States:
        kept = [part.states for parts in self.kept for part in parts]
        return States.joined([self.seen, *kept]).thinned(CHAINS * STRETCH)

    def _restart(self, chains: Iterable[int]) -> None:
        """Their draws become warm-up."""
        for chain in chains:
            self.kept[chain], self.drawn[chain] = [], 0
            self.restarts += 1

    def _find_cliff(self, seen: States) -> bool:
        """No step is short enough for a cliff, so the step is not tuned to one. Jumps need no
        gradient, and explore it instead."""
        found = not self.rough and is_rough(self.hierarchy, seen)
        if found:
            self.rough, self.step_size = True, max(ROUGH_STEP, self.step_size * SHORTER_STEP**0.5)
            self._learn(seen, search=True)
        return found

    def _mend_divergence(self, chains: list[int]) -> None:
        """Those chains start again from where they are. All go on with shorter steps."""
        self.tell("a chain diverged, so it starts again and all take shorter steps")
        self.seen = self._so_far()
        if not self._find_cliff(self.seen):
            self._learn(self.seen, search=False)
            self.step_size *= SHORTER_STEP
        self._restart(chains)

    def _news(self, text: str) -> None:
        if time.monotonic() - self.last_news > SECONDS_BETWEEN_NEWS:
            self.last_news = time.monotonic()
            self.tell(text)

    def _reach(self, length: int, max_rounds: int) -> int:
        """Brings every chain to this length, and returns the divergences that it had to keep."""
        divergences, started, done = 0, time.monotonic(), 0
        while short := [chain for chain in range(CHAINS) if self.drawn[chain] < length]:
            counts = {chain: min(self.stretch, length - self.drawn[chain]) for chain in short}
            stretches, diverged = self._advance(counts, MAX_DEPTH), {}
            for chain, stretch in zip(short, stretches, strict=True):
                first = -self.drawn[chain] % self.thin
                self.kept[chain].append(stretch[first :: self.thin].compact())
                self.drawn[chain] += len(stretch)
                if count := int(stretch.statistics["diverging"].sum()):
                    diverged[chain] = count
            if diverged and 1 + self.mends < max_rounds:
                self.mends += 1
                self._mend_divergence(list(diverged))
            else:
                divergences += sum(diverged.values())
            done += sum(map(len, stretches))
            left = (time.monotonic() - started) * (CHAINS * length - sum(self.drawn)) / done
            eta = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} minutes"
            self._news(f"draw {min(self.drawn):,} of {length:,}; about {eta} left in this round")
        return divergences

    def sample(self, sampling: Sampling) -> tuple[Posterior, Diagnostics]:
        """Doubles the chains for as long as that could meet the standard."""
        doublings = 0
        while True:
            length = sampling.draws * 2**doublings
            if length > self.thin * MOST_KEPT:
                self.thin *= 2
                self.kept = [[Stretch.joined(parts)[::2]] for parts in self.kept]
            divergences = self._reach(length, sampling.max_rounds)
            self.kept = [[Stretch.joined(parts)] for parts in self.kept]
            fit = Posterior.from_draws(self.hierarchy, [chain for (chain,) in self.kept])
            diagnostics = Diagnostics.of(fit, divergences)
            left = min(MOST_DOUBLINGS - doublings, sampling.max_rounds - self.rounds)
            hopeless = doublings and diagnostics.shortfall > 2 * 2**left
            if not diagnostics.misses or divergences or not left or hopeless:
                return fit, diagnostics
            self.rounds += 1
            self.tell(f"short of the standard ({', '.join(diagnostics.misses)}); sampling on")
            # Chains that disagree about someone are in different modes, which the search missed.
            rhats = participant_rhats(fit).reshape(-1, *self.hierarchy.series.answered.shape)
            stuck = ((rhats**2 - 1) * length > STUCK_DRAWS).any(axis=(0, 2)) & ~self.divided
            self.divided |= stuck
            self.seen = self._so_far()
            self._learn(self.seen, search=bool(self.divided.any()))
            if stuck.any() and not doublings and diagnostics.shortfall > 4:
                self._restart(range(CHAINS))
            else:
                doublings += 1
