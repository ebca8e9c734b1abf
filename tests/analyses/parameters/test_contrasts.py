import made_up
import numpy as np
import pandas as pd
import pytest
from runs import fit_of
from scipy.special import ndtr

from flexfit.analyses.design import comparisons
from flexfit.analyses.parameters.contrasts import Populations, contrast_table
from flexfit.analyses.parameters.tables import task_differences
from flexfit.analyses.summaries import simultaneous_intervals
from flexfit.data.trials import Trials

PAIR = comparisons(pd.DataFrame({"g": ["a", "b"]}, ["a", "b"]), {"g": ["a", "b"]}, pd.DataFrame())


def invented_fit(seed, mu, slope=None, covariates=None, converged=True):
    """R-P with every sigma at 0.5, and mu known to within 0.05."""
    h = made_up.hierarchy("rp", made_up.random_series([5] * 20), covariates)
    centre = np.r_[mu, np.full(4, 0.5), [] if slope is None else slope]
    noise = np.random.default_rng(seed).standard_normal((4, 500, len(centre))) * (
        np.arange(len(centre)) < 4
    )
    return fit_of(h, centre + 0.05 * noise, converged)


def test_a_difference_of_population_means():
    fits = {"a": invented_fit(1, [0.5, 0, 0, 1]), "b": invented_fit(2, [0, 0, 0, 0])}
    table = contrast_table(Populations(fits), PAIR).set_index("parameter")
    people = ndtr(np.array([[0.5], [0]]) + 0.5 * np.random.default_rng(0).standard_normal(400_000))
    gap = -np.diff(people.mean(axis=1)).item()
    assert table["mean"][["eta_rew", "eta_difference"]].to_numpy() == pytest.approx(gap, abs=0.003)
    assert table["effect_size"]["eta_rew"] == pytest.approx(
        gap / np.sqrt(people.var(axis=1).mean()), rel=0.03
    )
    # Alpha differs most of all, and is never claimed.
    assert list(table.index[table["credible"]]) == ["eta_rew", "eta_difference"]
    fits["b"] = invented_fit(2, [0, 0, 0, 0], converged=False)
    assert not contrast_table(Populations(fits), PAIR)[["credible", "converged"]].any(axis=None)


@pytest.mark.parametrize(("shift", "adjusted"), [(1, True), (3.8, False)])
def test_adjusting_removes_a_difference_that_a_covariate_explains(shift, adjusted):
    scores = np.linspace(-2, 2, 20)[:, None]
    fits = {
        g: invented_fit(i, np.zeros(4), [0.5, 0, 0, 0], scores + s)
        for i, (g, s) in enumerate({"a": shift, "b": 0}.items())
    }
    row = contrast_table(Populations(fits), PAIR).iloc[0]
    assert (row["adjusted"], row["credible"]) == (adjusted, not adjusted)
    assert abs(row["mean"]) < 0.003 or not adjusted
    assert contrast_table(Populations(fits, adjust=False), PAIR)["mean"][0] > 0.1


def test_simultaneous_intervals_match_sidaks_for_independent_normals():
    low, high = simultaneous_intervals(np.random.default_rng(0).standard_normal((100_000, 10)))
    assert np.r_[-low, high] == pytest.approx(2.80, abs=0.06)


def test_factors_that_share_levels_get_distinct_names():
    cells = pd.DataFrame({"asd": ["yes", "yes", "no", "no"], "adhd": ["yes", "no"] * 2})
    found = comparisons(cells, {"asd": ["yes", "no"], "adhd": ["yes", "no"]}, pd.DataFrame())
    names = [comparison.name for comparison in found]
    assert "adhd yes − no in no" in names and len(set(names)) == len(names) == 6


def test_the_comparisons_of_a_design_with_strata_and_crossed_conditions():
    def cells(**levels):
        table = pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(
            index=False
        )
        return table.set_axis(table.agg("/".join, axis=1))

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
