from dataclasses import replace

import numpy as np
import pytest
from designs import invented_fit
from scipy.special import ndtr

from flexfit.analyses.parameters.tables import effects
from flexfit.config.models import Covariate
from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import Hierarchy
from flexfit.models.cards import load_model

BLOCKS = ["stable", "volatile"]
MODEL = {"name": "cu", "parameters": {"beta": {"by": []}, "alpha": {"fixed": 0}}}


def tables_of(made, covariates, slope, **invented):
    """The effects are eta in each block, and beta."""
    model = load_model(MODEL)
    adjusted_for = [Covariate(column=name) for name in covariates]
    analysis = replace(made.whole().main, models={"cu": model}, adjusted_for=adjusted_for)
    fits = {}
    for seed, (group, people) in enumerate(made.people.groupby("group")):
        own = analysis.covariates.loc[people.index]
        h = Hierarchy(model, Trials.planned(list(own.index), BLOCKS), own.to_numpy(), tuple(own))
        fits[group, "cu"] = invented_fit(h, -0.5, slope, seed=seed, **invented)
    return effects(analysis, fits), analysis


@pytest.fixture
def made(make_study):
    return make_study({"case/old": 40, "control/old": 40}, {"block": BLOCKS})


def test_a_slope_that_differs_between_blocks_is_a_contrast(made):
    tables, _ = tables_of(made, ["full IQ"], [[0], [0.5], [0]])
    slopes = tables.covariate_slopes.query("group == 'case/old'")
    assert slopes.set_index(["parameter", "condition"])["credible"].to_dict() == {
        ("eta", "stable"): False,
        ("eta", "volatile"): True,
        ("beta", ""): False,
    }
    row = tables.contrasts.set_index("contrast").loc["full IQ × (stable − volatile) in case/old"]
    assert (row["kind"], row["parameter"], row["credible"]) == ("slopes", "eta", True)
    assert (row["mean"], row["sd"]) == pytest.approx((-0.5, 0.05 * 2**0.5), abs=0.005)
    assert row["natural_mean"] == pytest.approx(-np.diff(slopes["natural_mean"])[0])
    assert row["simultaneous_low"] < row["hdi_low"] - 0.05
    assert (
        not tables_of(made, ["full IQ"], 0.5, converged=False)[0].covariate_slopes["credible"].any()
    )


def test_natural_slopes_match_simulated_people(made):
    by_term = [0.8, -0.6, 0.3, 0.4]  # sites b, c and d against a, and IQ
    tables, analysis = tables_of(made, ["site", "full IQ"], by_term, sd=1e-4)
    own = analysis.covariates[made.people["group"] == "case/old"]
    noise = 0.5 * np.random.default_rng(0).standard_normal((5000, 1))
    site_a = analysis.covariates[made.people["site"] == "a"].iloc[0, :3] @ by_term[:3]

    def beta(site, iq):
        return 5 * ndtr(-0.5 + np.asarray(site + 0.4 * iq) + noise).mean()

    sites, iq = own.iloc[:, :3] @ by_term[:3], own["full IQ"]
    expected = [beta(site_a + step, iq) - beta(site_a, iq) for step in by_term[:3]]
    expected.append(beta(sites, iq + 0.5) - beta(sites, iq - 0.5))
    rows = tables.covariate_slopes.query("group == 'case/old' and parameter == 'beta'")
    assert list(rows["covariate"]) == [*(f"site ({s} vs a)" for s in "bcd"), "full IQ"]
    assert list(rows["categorical"]) == [True, True, True, False]
    assert list(rows["natural_mean"]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("absent", "left"), [("d", "bc"), ("a", "")])
def test_a_group_has_no_slope_for_a_category_that_it_lacks(made, absent, left):
    made.people.loc[made.people.eval("diagnosis == 'case' and site == @absent"), "site"] = "b"
    slopes = tables_of(made, ["site"], 0)[0].covariate_slopes.query("parameter == 'beta'")
    assert list(slopes.query("group == 'case/old'")["covariate"]) == [
        f"site ({site} vs a)" for site in left
    ]
    assert len(slopes.query("group == 'control/old'")) == 3
