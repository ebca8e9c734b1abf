import pandas as pd
import pytest
from runs import Run, cells, headlining, part_of, two_groups

from flexfit.analyses.parameters import Parameters
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.recovery import Recoveries
from flexfit.config.models import Covariate


def contrast(model="cu", parameter="eta", **changes):
    row = {"contrast": "a − b", "model": model, "parameter": parameter, "kind": "groups"}
    row |= {"mean": 0.2, "hdi_low": 0.1, "hdi_high": 0.3, "effect_size": 1.5, "adjusted": False}
    row |= {"simultaneous_low": 0.05, "simultaneous_high": 0.341, "headlined": model == "cu"}
    return row | {"converged": True, "credible": True} | changes


def slope(**changes):
    row = contrast(group="a", covariate="iq", categorical=False)
    row |= {"natural_mean": 0.04, "natural_hdi_low": 0.02, "natural_hdi_high": 0.06}
    return {key: row[key] for key in row.keys() - {"contrast", "kind"}} | changes


NULL = {"mean": 0.01, "hdi_low": -0.1, "simultaneous_low": -0.2, "credible": False}


def said(contrasts, *others, tied=False, study=None, comparison=None, **tables):
    tables = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    section = part_of(Parameters, contrasts=pd.DataFrame(contrasts), **tables)
    comparison = comparison or headlining(tied=["rw"] * tied)
    return Run(study or two_groups(), comparison, section, *others).said(Parameters)


def with_conditions():
    study = two_groups()
    vars(study.main.cohort)["conditions"] = cells(drug=["on", "off"])
    return study


def test_a_difference_is_stated_with_its_size_and_a_null_with_its_limit():
    eta, beta = (two_groups().models["cu"].parameters[p].explanation for p in ("eta", "beta"))
    assert said([contrast(), contrast(parameter="beta", **NULL)]).splitlines() == [
        "claim: Under the counterfactual update model (CU), an effect holds in 1 of 2 comparisons.",
        f"effect: Learning rate (η: {eta}) is higher in a than in b, by 0.20 (95% HDI 0.10 to "
        "0.30; effect size 1.50).",
        "claim: No other difference holds between groups. Among the rest, the data rule out one "
        f"larger than 0.35 in value sensitivity (β: {beta}).",
    ]


def test_a_limit_beyond_a_parameters_range_rules_nothing_out():
    text = said([contrast(**NULL | {"simultaneous_low": -1.2})])
    assert "as large as the range of learning rate" in text and "rule out" not in text


def test_only_the_headline_model_makes_claims():
    text = said([contrast(**NULL), contrast("rw")])
    assert "holds in none of 1 comparison." in text and "No difference holds" in text
    assert "effect:" not in text and "Taken singly" not in text
    assert "would exclude zero in 1," in said([contrast(credible=False)])


def test_each_stratums_effects_are_under_its_own_model_and_a_meaning_is_given_once():
    rows = [
        contrast(model, contrast=f"on − off in {group}", headlined=headlined, mean=mean)
        | {"kind": "conditions", "condition": "on − off"}
        for model, group, headlined, mean in [
            ("cu", "a", True, 0.21),
            ("cu", "b", False, 0.22),
            ("rw", "a", False, 0.23),
            ("rw", "b", True, 0.24),
        ]
    ]
    text = said(rows, study=with_conditions(), comparison=headlining(a="cu", b="rw"))
    under_cu, first, under_rw, second = text.splitlines()
    assert under_cu.startswith("claim: In a, under") and under_rw.startswith("claim: In b, under")
    assert "(CU)" in under_cu and "In a, learning rate (η: " in first and "by 0.21" in first
    assert "(RW)" in under_rw and "In b, learning rate (η) is" in second and "by 0.24" in second


def test_an_unconverged_fit_declares_nothing():
    failed = contrast(converged=False, credible=False)
    assert said([failed]) == "claim: No difference is declared, because CU's fits did not converge."
    assert "Nothing is declared about a − c" in said([contrast(), failed | {"contrast": "a − c"}])
    assert "Nothing is declared" not in said([contrast()])


@pytest.mark.parametrize(
    ("tied", "rival", "disputed"), [(True, NULL, True), (True, {}, False), (False, NULL, False)]
)
def test_a_tied_rival_that_disagrees_is_named(tied, rival, disputed):
    text = said([contrast(), contrast("rw", **rival)], tied=tied)
    assert ("the two disagree on what holds for a − b" in text) == disputed


@pytest.mark.parametrize(("parameter", "doubted"), [("eta", True), ("beta", False)])
def test_the_validation_targets_qualify_only_the_claim_that_they_concern(parameter, doubted):
    rows = pd.DataFrame({"model": "cu", "parameter": ["eta", "beta"]})
    bad = rows["parameter"] == parameter
    text = said(
        [contrast()],
        part_of(Recoveries, recovery_parameters=rows.assign(group="b", recovered=~bad)),
        part_of(PriorChecks, prior_sensitivity=rows.assign(contrast="a − b", sensitive=bad)),
    )
    assert ("recovers that parameter poorly" in text) == doubted
    assert ("It is sensitive to the priors" in text) == doubted


@pytest.mark.parametrize("adjusted", [True, False])
def test_a_contrast_says_whether_it_is_adjusted(adjusted):
    study = two_groups()
    vars(study.main)["covariates"] = pd.DataFrame(columns=["iq"])
    text = said([contrast(adjusted=adjusted)], study=study)
    assert ("adjusted for iq" in text, "ranges barely overlap" in text) == (adjusted, not adjusted)


def test_different_tasks_and_flags_are_told_but_not_those_of_a_nuisance_or_a_rival():
    tasks = [{"contrast": "a − b", "feature": "trials", "first": 80, "second": 40}]
    flags = [
        {"group": "a", "model": "cu", "parameter": "eta", "flag": "prior dominates"},
        {"group": "b", "model": "cu", "parameter": "beta", "flag": "piled up at a bound"},
        {"group": "a", "model": "cu", "parameter": "alpha", "flag": "prior dominates"},
        {"group": "a", "model": "rw", "parameter": "beta", "flag": "prior dominates"},
    ]
    assert said([contrast()], task_differences=tasks, parameter_flags=flags).splitlines()[2:] == [
        "claim: In a, the prior, more than the data, sets CU's learning rate (η).",
        "claim: In b, estimates pile up at a bound of CU's value sensitivity (β).",
        "claim: The groups in a − b did different tasks (trials 80 against 40), which alone can "
        "move the parameters.",
    ]
    assert len(said([contrast()]).splitlines()) == 2


@pytest.mark.parametrize(("parameter", "proven"), [("eta", True), ("beta", False)])
def test_an_effect_in_one_group_says_when_the_groups_effects_do_not_differ(parameter, proven):
    rows = [
        contrast(contrast="on − off in a", kind="conditions"),
        contrast(contrast="on − off in b", kind="conditions", **NULL),
        contrast(parameter=parameter, contrast="(a − b) × (on − off)", kind="interaction"),
    ]
    text = said([row | {"condition": "on − off"} for row in rows], study=with_conditions())
    assert ("do not show that this effect differs between groups" in text) != proven


@pytest.mark.parametrize(
    ("covariate", "changes", "step"),
    [
        ({}, {}, "for each rise of one SD in iq"),
        ({"scale": 15}, {}, "for each rise of 15 in iq"),
        ({}, {"categorical": True, "covariate": "sex (M vs F)"}, "for sex (M vs F)"),
    ],
)
def test_a_slope_is_stated_or_bounded_on_the_parameters_own_scale(covariate, changes, step):
    study = two_groups()
    study.main.adjusted_for.append(Covariate(column="iq", **covariate))
    text = said([], study=study, covariate_slopes=[slope(**changes)])
    assert "effect: In a, learning rate" in text and "rule out" not in text
    assert f"is higher by 0.040 (95% HDI 0.020 to 0.060; effect size 1.50) {step}." in text
    text = said([], study=study, covariate_slopes=[slope(credible=False, **changes)])
    assert "effect:" not in text and f"a change, {step}, larger than 0.060 in learning" in text


@pytest.mark.parametrize("holds", [True, False])
def test_a_slope_that_differs_between_conditions_is_stated_only_if_it_holds(holds):
    row = slope(contrast="iq × (on − off) in b", condition="on − off", kind="slopes")
    text = said([row | {"credible": holds}], study=with_conditions())
    assert ("effect: In b, the slope of learning rate" in text) == holds
    assert ("on iq is higher in on than in off, by 0.040 (95% HDI 0.020 to" in text) == holds
    assert ("No difference between the conditions' slopes on iq holds" in text) != holds


@pytest.mark.parametrize("converged", [True, False])
def test_with_no_contrast_the_estimates_are_the_result(converged):
    rows = [slope(parameter=name, converged=converged) for name in ("eta", "alpha")]
    (line,) = said([], group_parameters=rows).splitlines()
    assert line.endswith("is 0.20 (95% HDI 0.10 to 0.30) in a.") == converged
    assert ("No estimate is stated in a" in line) != converged
    assert "mean learning rate" not in said([contrast()], group_parameters=rows)
