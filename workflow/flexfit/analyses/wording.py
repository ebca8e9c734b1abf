"""Sentences about differences, which serve behaviour and parameters alike.

A table of differences has `contrast`, `condition`, `kind`, the `quantity` that differs, `mean`,
`low`, `high`, `effect_size`, the simultaneous interval, and whether the difference `holds`.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from flexfit.analyses.design import Comparison
from flexfit.report.chapter import Finding, capital, counted, decimals, estimate, listed, number

BETWEEN = {
    "groups": "between groups",
    "conditions": "between conditions",
    "strata": "between one stratum's group difference and another's",
    "interaction": "between one group's effect of condition and another's",
}


def comparison_of(row: pd.Series, design: list[Comparison]) -> Comparison:
    place = row["contrast"], row.get("condition", "")
    return next(each for each in design if (each.name, each.condition) == place)


def cell(row: pd.Series, has_groups: bool, form: str) -> str:
    """The row's group and condition in this form, or nothing where the study has neither."""
    labels = ", ".join(filter(None, row.filter(["group"] * has_groups + ["condition"])))
    return labels and form.format(labels)


def worth_stating(rows: pd.DataFrame) -> pd.DataFrame:
    """Those that hold. A contrast's first row is its average over conditions, and where that
    holds, single conditions that go the same way add nothing."""
    same = rows.assign(up=rows["mean"] > 0).groupby(["contrast", "quantity"])
    average = same[["holds", "up"]].transform("first")
    repeats = (same.cumcount() > 0) & average["holds"] & (average["up"] == (rows["mean"] > 0))
    return rows[rows["holds"] & ~repeats]


def size(row: pd.Series, interval: str = "HDI", more: str = "") -> str:
    """Without its sign, which the sentence gives in words."""
    ends = sorted(math.copysign(1, row["mean"]) * row[end] for end in ("low", "high"))
    if pd.notna(row["effect_size"]):
        more = f"; effect size {abs(row['effect_size']):.2f}{more}"
    return estimate(abs(row["mean"]), ends[0], ends[1], f"95% {interval}", more)


def difference(row: pd.Series, comparison: Comparison, subject: str, by: str) -> str:
    cells, opening = list(comparison.groups), ""
    if comparison.kind == "interaction":
        subject = f"the difference {comparison.condition} in {subject}"
    elif comparison.kind == "conditions":
        opening = f"in {cells[0]}, " if comparison.name != comparison.condition else ""
        cells = list(comparison.conditions)
    elif len(comparison.conditions) > 1:
        opening = "averaged over conditions, "
    elif comparison.condition:
        opening = f"in {comparison.condition}, "
    way = "higher" if row["mean"] > 0 else "lower"
    if len(cells) == 2:
        return capital(f"{opening}{subject} is {way} in {cells[0]} than in {cells[1]}, by {by}.")
    pairs = "for {} − {} than for {} − {}".format(*cells)
    return capital(f"{opening}the difference in {subject} is {way} {pairs}, by {by}.")


def unproven_specificity(own: Comparison, holding: Iterable[str], design: list[Comparison]) -> str:
    """A difference that holds here and not there need not differ between here and there."""
    crossed = [c for c in design if c.kind == "interaction"]
    tests: dict[str, list[Comparison]] = {}
    if own.kind == "conditions":
        tests["groups"] = [
            c for c in crossed if c.conditions == own.conditions and set(own.groups) < set(c.groups)
        ]
    if own.kind == "groups":
        tests["strata"] = [
            c for c in design if c.kind == "strata" and set(own.groups) < set(c.groups)
        ]
        tests["conditions"] = [
            c for c in crossed if c.groups == own.groups and own.condition in c.conditions
        ]
    held = set(holding)
    unproven = [
        over for over, found in tests.items() if found and held.isdisjoint(c.name for c in found)
    ]
    if not unproven:
        return ""
    return f" The data do not show that this effect differs between {listed(unproven, 'or')}."


def tally(rows: pd.DataFrame, interval: str = "HDI") -> str:
    count, near = rows["holds"].sum(), (~rows["holds"] & (rows["low"] * rows["high"] > 0)).sum()
    text = f"an effect holds in {count or 'none'} of {counted(len(rows), 'comparison')}."
    if near:
        text += (
            f" Taken singly, the 95% {interval} would exclude zero in {near}"
            f"{' more' if count else ''}, which is too weak to count among several comparisons."
        )
    return text


def limits(largest: pd.Series, name: Callable[[str], str], link: str = "in") -> str:
    """Each quantity's limit, rounded up so that the sentence stays true."""

    def rounded_up(limit: float) -> str:
        places = decimals(limit)
        return number(math.ceil(round(limit * 10**places, 6)) / 10**places, places)

    each = (f"{rounded_up(limit)} {link} {name(str(key))}" for key, limit in largest.items())
    return listed(each, "or", most=len(largest))


def ruled_out(rows: pd.DataFrame, name: Callable[[str], str], figure: str) -> Iterator[Finding]:
    """For each kind of comparison, how large the differences that do not hold could be.

    A limit beyond the `span` of its quantity's range, where the rows give one, rules nothing out.
    """
    for kind, own in rows.groupby("kind", sort=False):
        rest = own[~own.groupby(["contrast", "quantity"])["holds"].transform("any")]
        if rest.empty:
            continue
        reach = rest[["simultaneous_low", "simultaneous_high"]].abs().max(axis=1)
        largest = reach.groupby(rest["quantity"], sort=False).max()
        unbounded = list(rest["quantity"][reach >= rest.get("span", math.inf)].unique())
        other, which = (" other", "Among the rest, the") if own["holds"].any() else ("", "The")
        text = f"No{other} difference holds {BETWEEN[str(kind)]}."
        if len(largest := largest.drop(unbounded)):
            text += f" {which} data rule out one larger than {limits(largest, name)}."
        if unbounded:
            text += f" One could be as large as the range of {listed(map(name, unbounded), 'or')}."
        yield Finding(text, figure=figure)
