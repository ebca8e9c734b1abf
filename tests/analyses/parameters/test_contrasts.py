from functools import partial

import made_up
import numpy as np
import pandas as pd
import pytest
from designs import BY_BLOCK, crossed_series, invented_fit
from runs import cells
from scipy.special import ndtr

from flexfit.analyses.design import comparisons
from flexfit.analyses.parameters.contrasts import differences, verdicts
from flexfit.analyses.parameters.tables import task_differences
from flexfit.analyses.summaries import simultaneous_intervals
from flexfit.data.trials import Trials

GROUPS = cells(g=["a", "b"])
PAIR = comparisons(GROUPS, {"g": ["a", "b"]}, pd.DataFrame())


def rp_fit(seed, mu, covariates=None, model="rp", **invented):
    h = made_up.hierarchy(model, made_up.random_series([5] * 20), covariates)
    return invented_fit(h, mu, seed=seed, **invented)


def contrast_table(fits, adjust=True):
    return verdicts(list(differences(fits, lambda by: PAIR, adjust)))


def test_a_difference_of_population_means():
    fits = {"a": rp_fit(1, [0.5, 0, 0, 1]), "b": rp_fit(2, 0)}
    table = contrast_table(fits).set_index("parameter")
    people = ndtr(np.array([[0.5], [0]]) + 0.5 * np.random.default_rng(0).standard_normal(400_000))
    gap = -np.diff(people.mean(axis=1)).item()
    assert table["mean"][["eta_rew", "eta_difference"]].to_numpy() == pytest.approx(gap, abs=0.003)
    assert table["effect_size"]["eta_rew"] == pytest.approx(
        gap / np.sqrt(people.var(axis=1).mean()), rel=0.03
    )
    # Alpha differs most of all, and is never claimed.
    assert list(table.index[table["credible"]]) == ["eta_rew", "eta_difference"]
    fits["b"] = rp_fit(2, 0, converged=False)
    assert not contrast_table(fits)[["credible", "converged"]].any(axis=None)


@pytest.mark.parametrize(("shift", "adjusted"), [(1, True), (3.8, False)])
def test_adjusting_removes_a_difference_that_a_covariate_explains(shift, adjusted):
    scores = np.linspace(-2, 2, 20)[:, None]
    fits = {
        g: rp_fit(i, 0, scores + s, slope=[[0.5], [0], [0], [0]], sd=0.03)
        for i, (g, s) in enumerate({"a": shift, "b": 0}.items())
    }
    row = contrast_table(fits).iloc[0]
    assert (row["adjusted"], row["credible"]) == (adjusted, not adjusted)
    assert abs(row["mean"]) < 0.003 or not adjusted
    assert contrast_table(fits, adjust=False)["mean"][0] > 0.1


def test_simultaneous_intervals_match_sidaks_for_independent_normals():
    low, high = simultaneous_intervals(np.random.default_rng(0).standard_normal((100_000, 10)))
    assert np.r_[-low, high] == pytest.approx(2.80, abs=0.06)


@pytest.mark.parametrize("columns", [10, 40, 400])
def test_simultaneous_intervals_hold_new_draws_however_many_there_are(columns):
    rng, missed = np.random.default_rng(0), []
    for _ in range(20):
        low, high = simultaneous_intervals(rng.standard_normal((2000, columns)))
        missed.append(1 - np.prod(ndtr(high) - ndtr(low)))
    assert 0.015 < np.mean(missed) < 0.05 + 2 * np.std(missed) / np.sqrt(20)


def test_each_parameter_is_contrasted_by_its_own_design():
    h = made_up.hierarchy(BY_BLOCK, crossed_series())
    fits = {"a": invented_fit(h, [0, 1, *[0] * 7]), "b": invented_fit(h, seed=1)}
    conditions = cells(block=["stable", "volatile"], valence=["gain", "loss"])
    design = partial(comparisons, GROUPS, {"g": ["a", "b"]}, conditions)
    table = verdicts(list(differences(fits, design))).set_index(["contrast", "condition"])
    assert list(table.query("parameter == 'beta'").index) == [("a − b", "")]
    rows, gap = table.query("parameter == 'eta_rew'"), ndtr(1 / np.hypot(1, 0.5)) - 0.5
    assert rows["mean"].to_dict() == pytest.approx(
        {
            ("a − b", "average"): gap / 2,
            ("a − b", "stable"): 0,
            ("a − b", "volatile"): gap,
            ("stable − volatile in a", "stable − volatile"): -gap,
            ("stable − volatile in b", "stable − volatile"): 0,
            ("(a − b) × (stable − volatile)", "stable − volatile"): -gap,
        },
        abs=0.003,
    )
    assert list(rows["credible"]) == list(rows["mean"].abs() > 0.1)


def test_headlined_rows_of_all_models_are_one_family():
    found = [
        each
        for seed, model in enumerate(["rp", "cu", "rw"])
        for each in differences(
            {g: rp_fit([seed, i], 0, model=model) for i, g in enumerate("ab")}, lambda by: PAIR
        )
    ]
    together, apart = verdicts(found), verdicts(found, lambda groups: "cu")
    assert list(apart["headlined"]) == list(apart["model"] == "cu")
    alone = verdicts([each for each in found if each.model.name == "cu"])["simultaneous_high"]
    assert apart["simultaneous_high"][apart["headlined"]].tolist()[:2] == alone.tolist()[:2]
    assert (together["simultaneous_high"] > apart["simultaneous_high"]).sum() == 8


def test_factors_that_share_levels_get_distinct_names():
    cells = pd.DataFrame({"asd": ["yes", "yes", "no", "no"], "adhd": ["yes", "no"] * 2})
    found = comparisons(cells, {"asd": ["yes", "no"], "adhd": ["yes", "no"]}, pd.DataFrame())
    names = [comparison.name for comparison in found]
    assert "adhd yes − no in no" in names and len(set(names)) == len(names) == 6


def test_the_comparisons_of_a_design_with_strata_and_crossed_conditions():
    found = comparisons(
        cells(dx=["p", "c"], age=["y", "o"]),
        {"dx": ["p", "c"]},
        cells(drug=["on", "off"], day=["1", "2"]),
    )
    by_name = {(c.name, c.condition): c for c in found}
    assert len(by_name) == len(found)
    assert by_name["(p − c): y − o", "average"].groups == {"p/y": 1, "c/y": -1, "p/o": -1, "c/o": 1}
    interaction = by_name["(p − c in y) × (on − off in 2)", "on − off in 2"]
    assert (interaction.groups, interaction.conditions) == (
        {"p/y": 1, "c/y": -1},
        {"on/2": 1, "off/2": -1},
    )
    for c in found:
        assert sum(c.groups.values()) * sum(c.conditions.values()) == 0


def test_groups_that_did_different_tasks_are_noticed():
    frame = made_up.learners(20)
    groups = pd.Series(["a"] * 10 + ["b"] * 10, frame["participant"].unique())
    assert task_differences(Trials.from_frame(frame), groups, PAIR, False).empty
    shorter = Trials.from_frame(frame.query("series < 10 or position < 35"))
    found = task_differences(shorter, groups, PAIR, False)
    assert list(found["feature"]) == ["trials", "reversals"]
