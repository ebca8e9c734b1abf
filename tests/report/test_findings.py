import pandas as pd
import pytest

from flexfit.config.study import Config
from flexfit.contrasts.comparisons import comparisons
from flexfit.report.findings import failed_checks, unproven_specificity
from flexfit.study.loading import load_study


def cells(**levels):
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    return table.set_axis(table.agg("/".join, axis=1))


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


@pytest.mark.parametrize(
    ("groups", "failures", "said"), [(2, 18, True), (2, 2, False), (2, 0, False), (20, 8, True)]
)
def test_many_failed_predictive_checks_are_reported(groups, failures, said):
    checks = pd.DataFrame({"group": [f"g{i // 12}" for i in range(12 * groups)]}).assign(
        measure="win_stay", hdi_low=0.4, hdi_high=0.6, converged=True
    )
    checks["observed"] = 0.5 + 0.3 * (checks.index < failures)
    assert (f"fails {failures} of {12 * groups}" in "".join(failed_checks(checks))) == said
    assert not list(failed_checks(checks.assign(converged=False)))


def test_only_people_with_trials_count_as_excluded(tmp_path):
    trials = [f"{p},{c},{o}" for p in "abcd" for c, o in [(1, 1), (2, 0), (1, 0)]]
    (tmp_path / "t.csv").write_text("\n".join(["participant,choice,outcome", *trials]))
    (tmp_path / "p.csv").write_text("\n".join(["participant,age", *(f"{p},9" for p in "abcde")]))
    data = {"trials": str(tmp_path / "t.csv"), "participants": str(tmp_path / "p.csv")}
    config = Config.parse({"data": data | {"exclude": {"a": "asleep", "z": "withdrew"}}}, "config")
    cohort = load_study(config).main.cohort
    assert cohort.n_excluded == 1 and list(cohort.exclusions["participant"]) == ["a", "e"]
