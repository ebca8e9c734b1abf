import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from runs import cells

from flexfit.analyses import wording
from flexfit.analyses.design import comparisons

CROSSED = comparisons(cells(dx=["p", "c"]), {"dx": ["p", "c"]}, cells(drug=["on", "off"]))
ALONE = comparisons(cells(dx=["p"]), {}, cells(drug=["on", "off"]))
STRATIFIED = comparisons(cells(dx=["p", "c"], age=["y", "o"]), {"dx": ["p", "c"]}, pd.DataFrame())
INTERACTION = "(p − c) × (on − off)"


def row_of(contrast, condition, **more):
    return pd.Series({"contrast": contrast, "condition": condition} | more)


@pytest.mark.parametrize(
    ("design", "place", "sentence"),
    [
        (CROSSED, ("p − c", "on"), "In on, x is lower in p than in c"),
        (CROSSED, ("p − c", "average"), "Averaged over conditions, x is lower in p than in c"),
        (CROSSED, ("on − off in c", "on − off"), "In c, x is lower in on than in off"),
        (
            CROSSED,
            (INTERACTION, "on − off"),
            "The difference on − off in x is lower in p than in c",
        ),
        (ALONE, ("on − off", "on − off"), "X is lower in on than in off"),
        (STRATIFIED, ("p − c in y", ""), "X is lower in p/y than in c/y"),
        (
            STRATIFIED,
            ("(p − c): y − o", ""),
            "The difference in x is lower for p/y − c/y than for p/o − c/o",
        ),
    ],
)
def test_each_kind_of_comparison_has_its_sentence(design, place, sentence):
    row = row_of(*place, mean=-0.2, low=-0.3, high=-0.1, effect_size=-1.5)
    said = wording.difference(row, wording.comparison_of(row, design), "x", wording.size(row))
    assert said == f"{sentence}, by 0.20 (95% HDI 0.10 to 0.30; effect size 1.50)."


@pytest.mark.parametrize(
    ("design", "place", "holding", "between"),
    [
        (CROSSED, ("on − off in p", "on − off"), [], "groups"),
        (CROSSED, ("on − off in p", "on − off"), [INTERACTION], None),
        (ALONE, ("on − off", "on − off"), [], None),
        (CROSSED, ("p − c", "on"), [], "conditions"),
        (CROSSED, ("p − c", "average"), [], None),
        (STRATIFIED, ("p − c in y", ""), [], "strata"),
        (STRATIFIED, ("p − c in y", ""), ["(p − c): y − o"], None),
    ],
)
def test_an_effect_in_one_place_is_not_left_to_seem_specific(design, place, holding, between):
    own = wording.comparison_of(row_of(*place), design)
    expected = f" The data do not show that this effect differs between {between}."
    assert wording.unproven_specificity(own, holding, design) == (expected if between else "")


@pytest.mark.parametrize(
    ("means", "holds", "stated"),
    [([1, 1, 1], [1, 1, 1], [0]), ([1, 1, 1], [0, 1, 0], [1]), ([1, 3, -1], [1, 1, 1], [0, 2])],
)
def test_a_single_condition_is_stated_only_where_the_average_does_not_say_it(means, holds, stated):
    rows = pd.DataFrame({"mean": means, "holds": list(map(bool, holds))})
    assert list(wording.worth_stating(rows.assign(contrast="c", quantity="q")).index) == stated


@given(st.floats(1e-4, 1e4))
@settings(derandomize=True, max_examples=100)
def test_a_limit_is_rounded_up_and_only_a_little(limit):
    shown = float(wording.limits(pd.Series({"q": limit}), str).removesuffix(" in q"))
    assert limit * (1 - 1e-6) <= shown <= 1.1 * limit
