"""Whether people learnt, and how their behaviour differs."""

from collections.abc import Iterator

from flexfit.analyses import wording
from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.section import Run
from flexfit.report.chapter import MOST_NAMED, Finding, counted, estimate, listed, number
from flexfit.tasks import MEASURES

FIGURE = "behaviour_contrasts"


def findings(section: Behaviour, run: Run) -> Iterator[Finding]:
    if len(section.chance_tests):
        yield from _accuracy(section, run.study.main.trials().chance)
    if section.behaviour_contrasts.empty:
        return
    design = run.study.main.comparisons
    names = {"measure": "quantity", "ci_low": "low", "ci_high": "high"}
    rows = section.behaviour_contrasts.rename(columns=names)
    yield Finding(f"Among the measures of behaviour, {wording.tally(rows, 'CI')}")
    stated = wording.worth_stating(rows)
    largest = stated["effect_size"].abs().nlargest(MOST_NAMED).index
    for _, row in stated.loc[largest.sort_values()].iterrows():
        own = wording.comparison_of(row, design)
        holding = rows["contrast"][rows["holds"] & (rows["quantity"] == row["quantity"])]
        text = wording.difference(row, own, subject(row["quantity"]), wording.size(row, "CI"))
        yield Finding(text + wording.unproven_specificity(own, holding, design), "effect", FIGURE)
    if len(smaller := stated.drop(largest)):
        yield Finding(
            f"The figure has {counted(len(smaller), 'more effect')}, none of them larger, in "
            f"{listed(map(subject, smaller['quantity']))}.",
            figure=FIGURE,
        )
    yield from wording.ruled_out(rows, subject, FIGURE)


def subject(measure: str) -> str:
    """In the singular, so that one verb serves all."""
    title = MEASURES[measure].lower()
    if measure in ("accuracy", "win_stay", "lose_shift"):
        return title
    return f"the {'share' if 'errors' in measure else 'number'} of {title}"


def _accuracy(section: Behaviour, chance: float) -> Iterator[Finding]:
    rows = section.chance_tests.query("phase == 'overall' and n >= 3").dropna(subset="ci_low")
    if rows.empty:
        return
    ends = rows.sort_values("mean").iloc[[0, -1][: len(rows)]]
    each = [
        estimate(row["mean"], row["ci_low"], row["ci_high"], "95% CI")
        + wording.cell(row, len(section.groups) > 1, " in {}")
        for _, row in ends.iterrows()
    ]
    span = f"ranges from {' to '.join(each)}" if len(rows) > 2 else f"is {' and '.join(each)}"
    yield Finding(
        f"Mean accuracy {span}. Guessing would give {number(chance)}.", figure="behaviour_curves"
    )
