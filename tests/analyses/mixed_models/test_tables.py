import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM, anova_lm

from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.analyses.mixed_models.tables import fit_mixed_models
from flexfit.config.statistics import MixedModels


def fit(study, **config):
    config = MixedModels(**{"measures": "win_stay"} | config)
    whole = study.whole(mixed_models=config)
    assert not list(MixedModelFits.check(whole))
    return fit_mixed_models(whole.main, config, MixedModelFits.read(whole))


def notes(tables):
    return " ".join(tables.mixed_model_notes.note)


def test_recovers_planted_effects_with_the_contrasts_sign(study):
    tables = fit(study, measures=[], site="site", confounds="full IQ", categorical_confounds="sex")
    pairs = tables.mixed_model_comparisons.query("within == 'overall'")
    found = pairs.set_index(["measure", "contrast"])
    for key in [("win_stay", "control − case"), ("accuracy", "acquisition − reversal")]:
        assert abs(found.difference[key] - 0.1) < 3 * found.se[key] < 0.04
    assert list(tables.mixed_model_fits.n_values) == [260, 130, 130]


def test_a_balanced_design_gives_the_repeated_measures_anova(make_study):
    study = make_study({"case/x": 20}, {"feedback": ["social", "own", "plain"]})
    ours = fit(study).mixed_model_tests.iloc[0]
    theirs = AnovaRM(study.behaviour, "win_stay", "participant", ["condition"]).fit().anova_table
    assert list(ours[["F", "df_effect", "df_error", "p"]]) == pytest.approx(theirs.iloc[0], 1e-4)


def test_crossed_conditions_are_separate_factors(make_study):
    study = make_study({"case/x": 12}, {"drug": ["on", "off"], "phase": ["1", "2"]})
    study.behaviour.win_stay += study.behaviour.condition.str.startswith("on")
    tables = fit(study, measures=["win_stay", "accuracy"])
    assert tables.mixed_model_tests.groupby("measure").size().to_list() == [7, 3]
    first = tables.mixed_model_comparisons.iloc[0]
    assert (first.contrast, first.difference) == ("on − off", pytest.approx(1, abs=0.05))


def test_people_who_are_left_out_are_listed(study):
    study.people.loc["001", "full IQ"] = np.nan
    study.people.loc["002", "site"] = np.nan
    study.behaviour.loc[3, "win_stay"] = np.nan
    tables = fit(study, site="site", confounds="full IQ")
    omitted = tables.mixed_model_omissions.set_index("participant").reason.to_dict()
    assert omitted == {"003": "no value", "001": "no full IQ", "002": "no site"}
    assert tables.mixed_model_fits.n_people.item() == 127


def test_a_one_person_group_goes_and_the_rest_form_one_factor(make_study):
    study = make_study({"case/x": 10, "case/y": 8, "control/x": 9, "control/y": 1})
    tables = fit(study)
    assert "fewer than 3 in control/y" in notes(tables)
    assert "form one factor" in notes(tables)
    samples = np.split(study.behaviour.win_stay.to_numpy(), [10, 18, 27])[:3]
    assert tables.mixed_model_tests.p.item() == pytest.approx(stats.f_oneway(*samples).pvalue)
    assert tables.mixed_model_comparisons.p_tukey.to_numpy() == pytest.approx(
        stats.tukey_hsd(*samples).pvalue[np.triu_indices(3, 1)]
    )


def test_one_unfit_measure_does_not_stop_the_others(repeated):
    behaviour = repeated.behaviour
    behaviour["win_stay"], behaviour["regressive_errors"] = 1.0, np.nan
    behaviour.loc[
        (behaviour.group == "case/old") & (behaviour.condition == "own"), "lose_shift"
    ] = None
    tables = fit(repeated, measures=["win_stay", "lose_shift", "accuracy", "regressive_errors"])
    assert set(tables.mixed_model_tests.measure) == {"accuracy"}
    for reason in ["does not vary", "cell case/old/own", "nobody has a value."]:
        assert reason in notes(tables)


def test_order_effects_from_a_column_or_a_file(repeated, tmp_path):
    rng, rows = np.random.default_rng(0), repeated.behaviour
    rows["when"] = np.concatenate([rng.permutation(3) + 1 for _ in repeated.people.index])
    rows["win_stay"] += 0.05 * rows.when
    repeated.people["done"] = (
        rows.sort_values("when").groupby("participant").condition.agg(" > ".join)
    )
    rows.to_csv(tmp_path / "order.csv")
    listed = fit(repeated, order="done").order_effects
    filed = fit(repeated, order_file={"file": tmp_path / "order.csv", "position": "when"})
    pd.testing.assert_frame_equal(listed, filed.order_effects)
    model = smf.ols("win_stay ~ group + C(when)", rows.query("condition == 'own'")).fit()
    expected = anova_lm(model, typ=2).F["C(when)"]
    assert listed.set_index("condition").F["own"] == pytest.approx(expected)


def test_a_users_ratings_with_a_further_factor(repeated, tmp_path):
    rows = repeated.behaviour.merge(pd.DataFrame({"valence": ["good", "bad"] * 2}), how="cross")
    rows["a rating"] = 4 * (rows.valence == "good") + np.random.default_rng(0).normal(
        size=len(rows)
    )
    rows.loc[0, "a rating"] = 999
    rows.to_csv(path := tmp_path / "ratings.csv")
    source = {"file": path, "measures": "a rating", "within": ["condition", "valence"]}
    assert MixedModels(measure_files=source).input_files == [path]
    tables = fit(repeated, measure_files=source | {"missing": "999"})
    means = tables.mixed_model_means.query("measure == 'a rating' and term == 'valence'")
    assert list(means["mean"]) == pytest.approx([0, 4], abs=0.12)
    assert tables.mixed_model_fits.n_values.iloc[-1] == 130 * 6
    assert "averaged" in notes(tables)
