"""Who the config's rules leave out. A reason names the rule, never the person's value."""

from dataclasses import replace

import pandas as pd

from flexfit.config.data import ExclusionRules, Groups, Range
from flexfit.data.cohort import Cohort
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.trials import input_columns, option_count, recoded

ONE_OPTION_FROM = 20
"""Answered trials from which one response throughout is no accident."""


def apply_rules(cohort: Cohort, rules: ExclusionRules, problems: Problems) -> Cohort:
    """The cohort without those who meet a rule or never answered."""
    trials = cohort.trials
    choices = trials.groupby("participant")["choice"]
    total, answered = choices.size(), choices.count()
    met = {"no answered trial": answered == 0}
    if rules.trials_below:
        met[f"fewer than {rules.trials_below} trials"] = total < rules.trials_below
    if rules.lacks_condition:
        done = trials.dropna(subset="choice").groupby("participant")["condition"].nunique()
        met["lacks a condition"] = done < len(cohort.conditions)
    if rules.one_option is not False:
        constant = (choices.nunique() == 1) | _one_side(trials).reindex(
            total.index, fill_value=False
        )
        constant &= answered >= (1 if rules.one_option else ONE_OPTION_FROM)
        met["chose one option throughout"] = constant
        if constant.any():
            note = Note("Excluded for giving one response throughout", constant.index[constant])
            cohort = replace(cohort, remarks=[*cohort.remarks, note])
    if (share := rules.missed_above) is not None:
        met[f"missed more than {100 * share:g}% of trials"] = (total - answered) / total > share
    for column, allowed in rules.outside.items():
        with problems.gathering():
            values = cohort.numbers(column)
            met[f"{column} is not {allowed}"] = values.notna() & ~within(values, allowed)
    for column in rules.missing:
        with problems.gathering():
            met[f"{column} is missing"] = cohort.labels(column).isna()
    return cohort.without(reasons(met))


def _one_side(trials: pd.DataFrame) -> pd.Series:
    """Who always chose one side or key, where the files say."""
    made, options = trials.dropna(subset="choice"), option_count(trials)
    sides = made.reindex(columns=input_columns("side", options)).to_numpy()
    chosen = sides[range(len(made)), recoded(made["choice"], options).astype(int) - 1]
    return pd.Series(chosen, made.index).groupby(made["participant"]).nunique() == 1


def within(values: pd.Series, allowed: Range) -> pd.Series:
    """Which values are known and lie in the range."""
    low = -float("inf") if allowed.min is None else allowed.min
    return values.between(low, float("inf") if allowed.max is None else allowed.max)


def reasons(met: dict[str, pd.Series]) -> dict[str, str]:
    """From who meets each rule to the rules that each participant meets."""
    found: dict[str, list[str]] = {}
    for rule, people in met.items():
        for person in people.index[people]:
            found.setdefault(person, []).append(rule)
    return {person: "; ".join(rules) for person, rules in found.items()}


def check_someone_is_left(cohort: Cohort, groups: Groups) -> list[str]:
    """Problems if exclusions emptied the cohort or a contrasted level."""
    why = "; ".join(cohort.exclusions["reason"].value_counts().index[:3])
    if cohort.participants.empty:
        return [f"Every participant is excluded ({why})."]
    return [
        f"groups.contrast: everyone with {column} {level!r} is excluded ({why})."
        for column, levels in groups.contrast.items()
        for level in levels
        if level not in set(cohort.labels(column))
    ]
