from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flexfit.analyses.behaviour.tables import observed_curves
from flexfit.config.task import Criterion
from flexfit.data.trials import Trials
from flexfit.tasks.bandits import COUNTS
from flexfit.tasks.bandits.curves import curve_axes
from flexfit.tasks.bandits.measures import behaviour_tables, measure
from flexfit.tasks.bandits.task import Task

GROUPS = pd.Series({"p": "g"})


def series(options):
    choice = st.sampled_from([*range(options), *range(options), None])
    trial = st.tuples(choice, st.booleans(), st.sampled_from([0, 0, 0, *range(1, options)]))
    return st.lists(st.lists(trial, min_size=1, max_size=30), min_size=1, max_size=3)


def tidy(runs, options=2):
    """Each run is a list of (choice, won, correct option), with options from 0."""
    rows = [
        (0, 0, right + 1) if c is None else (c + 1, 2 * won - 1, right + 1)
        for run in runs
        for c, won, right in run
    ]
    choice, outcome, correct = np.array(rows, np.int8).T
    first, length = np.zeros(len(runs), int), np.array([len(run) for run in runs])
    return Trials(
        ["p"], [""], first, first, length, choice, outcome, correct=correct, options=options
    )


def mean(flags):
    return np.mean(flags) if flags else np.nan


def by_hand(runs):
    stays, shifts, right, in_runs, early, late = [], [], [], [], 0, 0
    for run in runs:
        for (a, won, _), (b, _, _) in pairwise(run):
            if a is not None and b is not None:
                (stays if won else shifts).append((a == b) == won)
        right += [c == option for c, _, option in run if c is not None]
        blocks = [(best, [c for c, _, _ in block]) for best, block in groupby(run, lambda t: t[2])]
        for (old, _), (new, chosen) in pairwise(blocks):
            for c, streak in groupby(chosen):
                length = len(list(streak))
                in_runs += [] if c is None else [c == old and length > 1] * length
            switch = chosen.index(new) if new in chosen else len(chosen)
            early += chosen[:switch].count(old)
            late += chosen[switch:].count(old)
    n = len(right) or np.nan
    return {
        "accuracy": mean(right),
        "win_stay": mean(stays),
        "lose_shift": mean(shifts),
        "perseverative_errors": mean(in_runs),
        "errors_before_switch": early / n,
        "regressive_errors": late / n,
    }


@pytest.mark.parametrize("options", [2, 3])
@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.data())
def test_measures_match_a_loop(options, data):
    runs = data.draw(series(options))
    found = behaviour_tables(tidy(runs, options), GROUPS).behaviour.iloc[0]
    expected = by_hand(runs)
    assert found[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_each_simulated_set_is_measured_as_if_alone():
    rng = np.random.default_rng(0)
    drawn = rng.integers([3, 2, 3], size=(4, 2, 20, 3))
    drawn[..., 2] = drawn[..., ::5, 2].repeat(5, axis=-1)
    alone = [tidy(runs.tolist(), 3) for runs in drawn]
    arrays = {n: np.stack([getattr(t, n) for t in alone]) for n in ("choice", "outcome", "correct")}
    sets, task = replace(alone[0], **arrays), Task(alone[0])
    for name, found in measure(sets).items():
        np.testing.assert_equal(found, [measure(one)[name] for one in alone])
    np.testing.assert_equal(task.curves(sets).total, [task.curves(one).total[0] for one in alone])


@pytest.mark.parametrize("options", [2, 3])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.data())
def test_curves_around_reversals_match_a_loop(options, data):
    runs, seen = data.draw(series(options)), {}
    for run in runs:
        blocks = [list(block) for _, block in groupby(run, key=lambda trial: trial[2])]
        for before, after in pairwise(blocks):
            for step, (c, _, _) in enumerate(before[-5:] + after[:10], -len(before[-5:])):
                if c is not None:
                    seen.setdefault(step, []).append(c == after[0][2])
    curve = observed_curves(Task(tidy(runs, options))).query("axis == 'reversal'")
    curve = curve.set_index("step")["observed"]
    assert curve.to_dict() == pytest.approx({step: np.mean(flags) for step, flags in seen.items()})


def test_a_right_models_draws_along_real_histories_have_the_real_measures():
    rng, people, right = np.random.default_rng(0), 20_000, [0] * 5 + [1] * 10
    real, drawn = np.zeros((2, people, 15), int)
    for t in range(15):  # both repeat the real last choice four times in five
        real[:, t], drawn[:, t] = real[:, t - 1] ^ (rng.random((2, people)) < 0.2)
    one = tidy([[(0, True, best) for best in right]])
    real, drawn = (replace(one, choice=np.int8(choices + 1)) for choices in (real, drawn))
    observed, predicted = measure(real), measure(drawn, history=real)
    for name in ("accuracy", "perseverative_errors", "errors_before_switch", "regressive_errors"):
        gaps = predicted[name] - observed[name]
        assert abs(gaps.mean()) < 4 * gaps.std() / np.sqrt(people), name


def test_a_worked_example():
    right = [1] * 4 + [0] * 8
    run = list(zip([1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 1, 1], [True] * 12, right, strict=True))
    tables = behaviour_tables(tidy([run]), GROUPS)
    found = tables.behaviour.iloc[0]
    assert list(found[["perseverative_errors", "errors_before_switch", "regressive_errors"]]) == [
        5 / 8,
        3 / 12,
        3 / 12,
    ]
    assert list(tables.phase_accuracy["accuracy"]) == [3 / 4, 2 / 8]


def test_curves_align_to_reversals_only_where_schedules_differ_or_reverse_often():
    def run(*right):
        return [(1, True, option) for option in right]

    assert curve_axes(tidy([run(1, 1, 0), run(0, 0, 1)])) == ["trial"]
    assert curve_axes(tidy([run(1, 1, 0), run(0, 1, 1)])) == ["reversal"]
    missed_the_reversal = [*run(1, 1), (None, True, 1), *run(0)]
    assert curve_axes(tidy([run(1, 1, 0, 0), missed_the_reversal])) == ["trial"]
    assert curve_axes(tidy([run(1, 0, 1), run(1, 0, 1)])) == ["trial", "reversal"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(series(3), st.randoms(use_true_random=False))
def test_blocks_that_carry_over_match_a_loop(runs, random):
    blocks = [[random.randrange(2) for _ in run] for run in runs]
    right, stays = {}, {}
    for run, own in zip(runs, blocks, strict=True):
        for (a, won, _), (b, _, best), block in zip([(None, 0, 0), *run], run, own, strict=False):
            right.setdefault("xy"[block], []).extend([] if b is None else [b == best])
            stays.setdefault("xy"[block], []).extend([a == b] if won and None not in (a, b) else [])
    trials = replace(tidy(runs, 3), conditions=["x", "y"], block=np.concatenate(blocks))
    found = behaviour_tables(trials, GROUPS).behaviour.set_index("condition")
    for name, flags in {"accuracy": right, "win_stay": stays}.items():
        expected = {block: mean(own) for block, own in flags.items()}
        assert found[name].to_dict() == pytest.approx(expected, nan_ok=True)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([0, 0, 1, 1, None]), min_size=1), min_size=1, max_size=3))
def test_criterion_measures_match_the_task_that_was_played(choices):
    runs, reversals, learning = [], [], []
    for chosen in choices:
        run, best, streak, length, met = [], 0, 0, 0, []
        for c in chosen:
            run.append((c, True, best))
            streak, length = (streak + 1) * (c == best), length + 1
            if streak >= 2 and length >= 3:
                met.append(sum(c is not None for c, _, _ in run))
                best, streak, length = 1 - best, 0, 0
        runs.append(run)
        if answered := len(chosen) - chosen.count(None):
            reversals.append(len(met))
            learning.append([*met, answered][0])
    found = measure(tidy(runs), criterion=Criterion(correct_in_a_row=2, block_trials=(3, 3)))
    answered = sum(c is not None for chosen in choices for c in chosen) or np.nan
    expected = [mean(reversals), 100 * sum(reversals) / answered, mean(learning)]
    assert [found[name][0] for name in COUNTS] == pytest.approx(expected, nan_ok=True)
