import numpy as np
import pandas as pd
import pytest
from runs import Run, part_of
from scipy import stats

from flexfit.analyses.correlations.tables import compute, spearman
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.tables import NO_TABLE


def run(study, levels=NO_TABLE, **config):
    headline = pd.DataFrame({"group": list(study.headline), "model": "m"})
    return compute(
        Run(
            study.whole(correlations={"scales": "<script>", "groups": "case/NA"} | config),
            part_of(ModelComparison, headline_models=headline),
            part_of(Parameters, participant_parameters=study.estimates, parameter_levels=levels),
        )
    )


@pytest.mark.parametrize("seed", range(4))
def test_plain_and_partial_correlations_with_ties(seed):
    rng = np.random.default_rng(seed)
    x, y, z = (rng.normal(size=(3, 30)) + rng.normal(size=30)).round()
    plain = spearman(x, y, np.empty((30, 0)))
    assert (plain["rho"], plain["p"]) == pytest.approx(tuple(stats.spearmanr(x, y)))
    xy, xz, yz = (stats.spearmanr(*pair).statistic for pair in [(x, y), (x, z), (y, z)])
    rho = (xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2))
    p = 2 * stats.t.sf(abs(rho) * np.sqrt(27 / (1 - rho**2)), 27)
    partial = spearman(x, y, z[:, None])
    assert (partial["rho"], partial["p"]) == pytest.approx((rho, p))


def test_uses_one_groups_people_who_have_the_scale(study):
    study.people.loc[:"004", "<script>"] = np.nan
    row = run(study).scale_correlations.set_index("variable").loc["win_stay"]
    expected = stats.spearmanr(
        study.people["<script>"].astype(float)[5:40], study.behaviour.win_stay[5:40]
    )
    assert (row.n, row.rho, row.p_bonferroni) == pytest.approx((35, expected[0], 6 * expected[1]))


def test_the_correction_counts_only_tests_that_were_made(study):
    study.people.loc[study.people.group == "control/NA", "<script>"] = np.nan
    study.behaviour["lose_shift"] = 0.5
    tables = run(study, groups=[], control_for="full IQ")
    counts = tables.scale_correlations.groupby("group").n_tests.first()
    assert list(counts) == [10, 10, 0, 10]
    assert set(run(study, groups=[], family="all").scale_correlations.n_tests) == {15}
    assert set(tables.parameter_correlations.n_tests) == {3 + 3 * 2}


def test_an_unconverged_fit_is_never_significant_or_drawn(study):
    assert "eta_rew" in run(study).scale_correlations.query("significant").variable.values
    study.estimates["converged"] = False
    tables = run(study)
    assert set(tables.scale_correlations.query("significant").model) == {""}
    assert not tables.parameter_correlations.significant.any()
    assert "eta_rew" not in tables.correlation_points.variable.values


def test_conditions_are_averaged_over_complete_people_or_kept_apart(repeated):
    repeated.behaviour = repeated.behaviour.drop(0)
    averaged = run(repeated).scale_correlations.set_index("variable").loc["win_stay"]
    means = repeated.behaviour.groupby("participant").win_stay.mean()[1:40]
    expected = stats.spearmanr(means, repeated.people["<script>"].astype(float)[1:40]).statistic
    assert (averaged.condition, averaged.rho) == ("average", pytest.approx(expected))
    apart = run(repeated, conditions="separate").scale_correlations
    assert list(apart.query("variable == 'win_stay'").n) == [39, 40, 40]
    assert set(apart.n_tests) == {18}


def test_a_parameter_that_conditions_share_is_tested_once(repeated):
    estimates, beta = repeated.estimates, repeated.estimates.parameter == "beta"
    levels = estimates[beta][["group", "model", "parameter", "condition"]].drop_duplicates()
    one = estimates[beta & (estimates.condition == "own")].assign(condition="")
    repeated.estimates = pd.concat([estimates[~beta], one])
    found = run(repeated, levels.assign(level=""), conditions="separate").scale_correlations
    (row,) = found.query("variable == 'beta'").itertuples()
    expected = stats.spearmanr(one["mean"][:40], repeated.people["<script>"].astype(float)[:40])
    assert (row.condition, row.n_tests, row.rho) == ("", 16, pytest.approx(expected.statistic))


def test_individuals_are_drawn_only_on_request(study):
    assert run(study).correlation_points.people.min() >= 5
    points = run(study, show_individuals=True).correlation_points.query("variable == 'eta_rew'")
    assert sorted(points.y) == sorted(study.people["<script>"].astype(float)[:40])
