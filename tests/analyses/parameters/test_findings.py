import pandas as pd
import pytest
from runs import Run, cells, part_of, two_groups

from flexfit.analyses.design import comparisons
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.parameters.findings import unproven_specificity
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.recovery import Recoveries

CROSSED = comparisons(cells(dx=["p", "c"]), {"dx": ["p", "c"]}, cells(drug=["on", "off"]))
STRATIFIED = comparisons(cells(dx=["p", "c"], age=["y", "o"]), {"dx": ["p", "c"]}, pd.DataFrame())
INTERACTION = "(p − c) × (on − off)"


@pytest.mark.parametrize(
    ("design", "claim", "holding", "between"),
    [
        (CROSSED, ("on − off in p", "on − off"), {}, "groups"),
        (CROSSED, ("on − off in p", "on − off"), {INTERACTION: "beta"}, "groups"),
        (CROSSED, ("on − off in p", "on − off"), {INTERACTION: "eta"}, None),
        (CROSSED, ("p − c", "on"), {}, "conditions"),
        (CROSSED, ("p − c", "average"), {}, None),
        (STRATIFIED, ("p − c in y", ""), {"(p − c): y − o": "beta"}, "strata"),
        (STRATIFIED, ("p − c in y", ""), {"(p − c): y − o": "eta"}, None),
    ],
)
def test_an_effect_in_one_place_is_not_left_to_seem_specific(design, claim, holding, between):
    credible = pd.DataFrame(holding.items(), columns=["contrast", "parameter"])
    row = pd.Series([*claim, "eta"], ["contrast", "condition", "parameter"])
    expected = f" The data do not show that this effect differs between {between}."
    assert unproven_specificity(row, credible, design) == (expected if between else "")


def contrast(model="cu", parameter="eta", **changes):
    row = {"contrast": "a − b", "model": model, "parameter": parameter, "kind": "groups"}
    row |= {"mean": 0.2, "hdi_low": 0.1, "hdi_high": 0.3, "simultaneous_low": 0.05}
    return (
        row | {"effect_size": 1.5, "adjusted": False, "converged": True, "credible": True} | changes
    )


NULL = {"mean": 0.01, "hdi_low": -0.1, "credible": False}


def said(contrasts, *others, tied=False, reliable=True, study=None, **tables):
    ranking = {"model": ["cu", "rw"], "best": [True, False], "tied": [True, tied]}
    comparison = part_of(
        ModelComparison, model_ranking=pd.DataFrame(ranking | {"reliable": reliable})
    )
    tables = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    section = part_of(Parameters, contrasts=pd.DataFrame(contrasts), **tables)
    return Run(study or two_groups(), comparison, section, *others).said(Parameters)


def test_a_difference_is_stated_with_its_direction_and_size():
    text = said([contrast(), contrast(parameter="beta", **NULL)])
    assert "one difference holds after allowing for both comparisons:" in text
    assert (
        "detail: a − b: learning rate (η) is higher by 0.2 (95% HDI of the difference 0.1 " in text
    )
    assert "β" not in text and "adjusted" not in text and "reliable" not in text
    lower = said([contrast(mean=-0.2, hdi_low=-0.3, hdi_high=-0.1)], reliable=False)
    assert "is lower by 0.2" in lower and "−0.3 to −0.1" in lower
    assert "not every score is reliable" in lower


def test_only_the_headline_model_makes_claims():
    text = said([contrast(**NULL), contrast("rw")])
    assert "no difference holds" in text and "That does not show that there is none" in text
    assert "is higher" not in text and "Taken singly" not in text
    assert "Taken singly, 1 of" in said([contrast(credible=False)])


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
        "claim: The groups in a − b did different tasks (trials 80 against 40), which alone can "
        "move the parameters.",
        "claim: In a, the prior, more than the data, sets CU's η.",
        "claim: In b, estimates pile up at a bound of CU's β.",
    ]
    assert len(said([contrast()]).splitlines()) == 2


@pytest.mark.parametrize("interacts", [True, False])
def test_an_effect_in_one_group_says_when_the_groups_effects_do_not_differ(interacts):
    study = two_groups()
    vars(study.main.cohort)["conditions"] = cells(drug=["on", "off"])
    rows = [
        contrast(contrast="on − off in a", kind="conditions"),
        contrast(contrast="on − off in b", kind="conditions", **NULL),
        contrast(contrast="(a − b) × (on − off)", kind="interaction", credible=interacts),
    ]
    text = said([row | {"condition": "on − off"} for row in rows], study=study)
    assert "on − off in a: learning rate (η) is higher" in text
    assert ("do not show that this effect differs between groups" in text) != interacts
