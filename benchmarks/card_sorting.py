"""python -m benchmarks.card_sorting [speed | recovery | networks | wcs_example | wcs_hundred]

The first three measure the inner-speech agent. The others set `attention` against hBayesDM's
wcs_sql, at its priors. Times are CPU.
"""

import argparse
import itertools
import os
import random
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.sampling import hbayesdm, stan_runs
from flexfit.analyses.loading import load_study
from flexfit.analyses.sorting_fit import fitting
from flexfit.config.card_sorting import Procedure, Ranges, Simulations
from flexfit.config.study import Config
from flexfit.data.trials import Trials
from flexfit.tasks.card_sorting import cards
from flexfit.tasks.card_sorting.networks import train_networks
from flexfit.tasks.card_sorting.simulation import draw_parameters, simulate, simulate_table
from tests.tasks.card_sorting import plain_agent, plain_attention
from tests.tasks.card_sorting.simulated_groups import recover, summarise_recovery

PROCEDURE = Procedure(fms_after=6)


def speed(rng: np.random.Generator) -> None:
    parameters = draw_parameters(Ranges(), 3000, rng)
    deck, plain_rng = list(itertools.product(range(4), repeat=3)), random.Random(1)

    def plain_loop() -> None:
        for row in parameters.tolist():
            plain_rng.shuffle(deck)
            uniforms = [plain_rng.random() for _ in range(PROCEDURE.cards)]
            plain_agent.score(plain_agent.play(row, deck, uniforms), PROCEDURE.fms_after)

    def numpy_loop() -> None:
        for row in parameters[:500]:
            plain_agent.score(_numpy_agent(row, rng.permutation(deck), rng), PROCEDURE.fms_after)

    fast = _rate(lambda: simulate(parameters, 100, PROCEDURE, rng), len(parameters) * 100)
    print(f"Fast path: {fast:,.0f} sessions per second")
    for name, rate in {
        "A loop over single NumPy agents": _rate(numpy_loop, 500),
        "A loop over single agents in scalar Python": _rate(plain_loop, len(parameters)),
    }.items():
        print(f"{name}: {rate:,.0f} per second; the fast path is {fast / rate:,.0f} times that")

    for draws in (1000, 10_000, 30_000):
        parameters = draw_parameters(Ranges(), draws, rng)
        tracemalloc.start()
        table = simulate(parameters, 100, PROCEDURE, rng)
        peak, kept = (
            tracemalloc.get_traced_memory()[1],
            table.means.nbytes + table.covariances.nbytes,
        )
        tracemalloc.stop()
        print(f"{draws:,} draws: {kept / 1e6:.1f} MB of summaries + {(peak - kept) / 1e6:.1f} MB")


def _numpy_agent(parameters: np.ndarray, deck: np.ndarray, rng: np.random.Generator) -> list[set]:
    """One session as such models are usually written, with memory as an array."""
    mu, phi, tau, speech = parameters
    memory = np.full(3, 0.5)
    responses, categories, run = [], 0, 0
    while categories < PROCEDURE.categories and len(responses) < PROCEDURE.cards:
        card = deck[len(responses) % len(deck)]
        odds = np.exp((memory - memory.max()) / tau)
        rule = rng.choice(3, p=odds / odds.sum())
        memory[rule] = min(memory[rule] + speech, 1)
        responses.append({dimension for dimension in range(3) if card[dimension] == card[rule]})
        reward = categories % 3 in responses[-1]
        memory[rule] += (0.7 if reward else mu) * (reward - memory[rule])
        memory += phi * (0.5 - memory)
        memory[rule] = min(max(memory[rule] + speech * (2 * reward - 1), 0), 1)
        run = run + 1 if reward else 0
        if run == PROCEDURE.run:
            categories, run = categories + 1, 0
    return responses


def _rate(work: Callable[[], object], sessions: int) -> float:
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return sessions / float(np.median(seconds))


def recovery(rng: np.random.Generator) -> None:
    start = time.process_time()
    table = simulate_table(PROCEDURE, Simulations(), seed=1)
    print(f"The default table took {time.process_time() - start:.0f} s")
    for n, spread, silent in ((30, 0, False), (30, 0.1, False), (10, 0.1, False), (30, 0, True)):
        truths = draw_parameters(Ranges(), 300, rng)
        truths[:, 3] *= not silent
        fits = recover(table, PROCEDURE, truths, n, spread, rng)
        sparse = (fits.effective_draws < fitting.LEAST_EFFECTIVE_DRAWS).mean()
        print(f"\n{len(truths)} groups of {n}, spread {spread}{', true λ = 0' if silent else ''}")
        print(f"Called misfits: {1 - fits.fits.mean():.1%}; too few draws: {sparse:.1%}")
        if silent:
            speech = fits[fits.parameter == "lambda"]
            print(
                f"λ: mean estimate {speech['mean'].mean():.2f}, mean best fit "
                f"{speech.best_fit.mean():.2f}; {(speech.hdi_low < 0.05).mean():.0%} of intervals "
                "reach below 0.05"
            )
        else:
            print(summarise_recovery(fits).round(3).to_string(index=False))


def networks(_: np.random.Generator) -> None:
    for seed in range(10):
        start = time.process_time()
        trained = train_networks(seed)
        print(
            f"Seed {seed}: {trained.cards_read()} of 64 cards in {time.process_time() - start:.1f} "
            f"s; lowest confidence {trained.perceive(cards.render()).max(2).min():.3f}"
        )


def wcs_example(_: np.random.Generator) -> None:
    folder = Path(os.environ["FLEXFIT_PUBLIC_DATA"]) / "hbayesdm_wcs"
    files = {"trials": folder / "wcs_exampleData.txt", "deck": folder / "wcs_answersheet.txt"}
    columns = {"participant": "subjID", "dimensions": ["Color", "Form", "Number"]}
    _against_hbayesdm({key: str(path) for key, path in files.items()} | {"columns": columns})


def wcs_hundred(rng: np.random.Generator) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        people = plain_attention.people(100, [0.8, 0.4, 1], rng, spread=0.2)
        people.to_csv(path := f"{scratch}/trials.csv", index=False)
        _against_hbayesdm({"trials": path})


def _against_hbayesdm(card_sorting: dict) -> None:
    model = {"name": "attention", "parameters": {name: {"sigma_scale": 0.2} for name in "rpd"}}
    study = load_study(Config.parse({"card_sorting": card_sorting, "models": model}, "benchmark"))
    hierarchy = study.main.hierarchy("all", "attention")
    ours = stan_runs.run(hierarchy, seed=1)
    theirs = hbayesdm.sample("wcs_sql", _as_hbayesdm(hierarchy.series), [0, 1, 2], seed=1)
    for name, found in {"flexfit": ours, "hBayesDM": theirs}.items():
        print(
            f"{name}: μ and σ of r, p, d {found.group.mean.round(3)}; {found.rate:.1f} effective "
            f"draws a second over {found.cpu_seconds:.1f} s; {found.divergences} divergences"
        )
    gap = abs(ours.group.z(theirs.group)).max()
    print(f"{ours.rate / theirs.rate:.1f} times as fast; at most {gap:.1f} standard errors apart")


def _as_hbayesdm(trials: Trials) -> dict:
    """Everyone has the same cards, and none is missed."""
    people, longest = len(trials.length), trials.length.max()
    place = trials.trial_series, trials.position
    deck, choice = np.zeros((longest, 3, 4)), np.zeros((people, longest, 4), dtype=int)
    deck[trials.position] = np.stack([trials.inputs[name] for name in cards.RULES], axis=1)
    choice[*place, trials.choice - 1] = 1
    outcome = np.full((people, longest), -1)
    outcome[place] = trials.outcome > 0
    return {
        "N": people,
        "T": int(longest),
        "Tsubj": trials.length.tolist(),
        "choice": choice.swapaxes(1, 2).tolist(),
        "outcome": outcome,
        "choice_match_att": np.einsum("tdk,ntk->ntd", deck, choice)[:, :, None].tolist(),
        "deck_match_rule": deck,
    }


if __name__ == "__main__":
    measures = {
        measure.__name__: measure
        for measure in (speed, recovery, networks, wcs_example, wcs_hundred)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", nargs="?", choices=measures, default="speed")
    with threadpool_limits(1):
        measures[parser.parse_args().measure](np.random.default_rng(2))
