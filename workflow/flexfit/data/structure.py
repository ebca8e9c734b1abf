"""Signs that the rows are not what the config takes them for: one trial each, in order, of
one task. The evidence lies in the columns that the config does not name."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.data import cells
from flexfit.data.cells import listing
from flexfit.data.rows import TrialRows, role_columns
from flexfit.data.series import SPLIT, name_series
from flexfit.data.suspicions import OVERWHELMING, changes_in
from flexfit.data.trials import option_count

# A name makes weaker evidence enough. No check needs one.
_NUMBER = r".?(id|n|nr|no|num|number|name|type)?"
_SESSION = re.compile(r"(ses|session|visit|day|wave|time.?point)" + _NUMBER, re.I)
_CONDITION = re.compile(r"(cond|condition|run|block)" + _NUMBER, re.I)
_COUNTER = re.compile(r"trial.?(n|nr|no|num|number|count)", re.I)
MOST_LEVELS = 12
LEAST_STRETCH = 10
"""Trials. What changes more often describes trials, not a part of the experiment."""


def check_structure(trials: pd.DataFrame, rows: TrialRows, data: Data) -> list[str]:
    """Problems of the arranged `trials`, whose index points into `rows`."""
    columns = data.columns
    named = [*role_columns(data).values(), *columns.participant, *columns.run, *columns.condition]
    used = set(map(cells.name_key, [*named, *data.missed_when, *chain(*data.inputs.values())]))
    spare = rows.table.loc[trials.index, [c for c in rows.table if cells.name_key(c) not in used]]
    if columns.trial and not rows.has(columns.trial):
        for _, text in spare.items():
            if (index := _out_of_order(trials, text)) is not None:
                return [
                    f"{rows.locate(index)}: the rows are not in the order of column {text.name!r}. "
                    "Name it in data.columns.trial, or set that to null if the rows are in order."
                ]
    if "repeated_rows" not in data.accept and (found := list(_repeated_rows(trials, spare, rows))):
        return found
    if "merged_sessions" in data.accept:
        return []
    return [
        f"{rows.locate(index)}: column {name!r} changes within the trials of "
        f"{name_series(trials.loc[index])}. {SPLIT} If learning goes on across conditions, list "
        "the column in data.carry_over too. If it goes on and they need no parameters of their "
        "own, add merged_sessions to data.accept."
        for name, text in spare.items()
        if (index := _unmapped_part(trials, text)) is not None
    ]


def _out_of_order(trials: pd.DataFrame, text: pd.Series) -> int | None:
    """The first row at which this column, if it counts the trials, goes back."""
    count = cells.number_or_nan(text)
    step = count.groupby(trials["series"]).diff()
    if not (count.dropna() % 1 == 0).all() or count.isna().mean() > 0.1 or not (step < 0).any():
        return None
    ascends = (text > text.shift(fill_value=""))[step.notna()]
    as_text = ascends.mean() > 0.85 and (ascends & (step < 0)).sum() > 0.02 * len(ascends) > 0.3
    reordered = trials.assign(count=count).sort_values(["series", "count"])
    gaps = reordered.groupby("series")["count"].diff()
    # The numbers of shuffled stimuli look like a count too, so the choices must decide.
    if not (gaps == 0).any() and gaps.median() <= 10:
        ours, theirs = _follows_feedback(trials), _follows_feedback(reordered)
        gain = (theirs.mean() - ours.mean()) * np.sqrt(2 * ours.count())
        as_text |= gain > OVERWHELMING or bool(_COUNTER.fullmatch(str(text.name)))
    return (step < 0).idxmax() if as_text else None


def _follows_feedback(trials: pd.DataFrame) -> pd.Series:
    """1 where the choice stays after a win or shifts after a loss, and 0 where it does not."""
    had_won = trials.groupby("series")["outcome"].shift() > 0
    return (changes_in(trials, "choice") - had_won).abs()


def _repeated_rows(trials: pd.DataFrame, spare: pd.DataFrame, rows: TrialRows) -> Iterator[str]:
    """Where each trial fills k rows, something new happens only on every kth."""
    answered = trials.dropna(subset="choice")
    news = answered[changes_in(answered, "choice") + changes_in(answered, "outcome") > 0]
    gaps = news.groupby("series")["position"].diff().dropna().astype(int)
    if gaps.empty:
        return
    by_person = gaps.groupby(news["participant"])
    period = by_person.agg(np.gcd.reduce)
    # By chance each gap is a multiple of two at most half of the time. On a shared schedule
    # people's gaps can be alike, so the evidence of short series does not add up in full.
    enough = (by_person.size() >= 25) | ((period > 1).all() and len(gaps) >= 40)
    period = period[(period > 1) & enough & (by_person.nunique() > 1)]
    if period.empty:
        return
    start = news[news["participant"] == period.index[0]].iloc[0]
    own = trials[trials["series"] == start["series"]]
    first = (own["position"] - start["position"]) % period.iloc[0] == 0
    line = "{column: value}"
    for name, text in spare.loc[own.index].items():
        if text[first].nunique() == 1 and not (text[~first] == text[first].iloc[0]).any():
            line = f"{{{name}: {text[first].iloc[0] or '""'}}}"
            break
    yield (
        f"{rows.locate(own.index[0])}: each trial seems to fill {period.iloc[0]} rows, since "
        f"choice and outcome never change between them ({listing(period.index)}). Keep one row of "
        f"each with data.keep_rows: {line}. If every row is a trial, add repeated_rows to "
        "data.accept."
    )


def _unmapped_part(trials: pd.DataFrame, text: pd.Series) -> int | None:
    """The first row at which this column, if it marks sessions or conditions, changes."""
    name, series = str(text.name), trials["series"]
    if text.nunique() > MOST_LEVELS and not (
        _SESSION.fullmatch(name) or _CONDITION.fullmatch(name)
    ):
        return None
    codes = pd.factorize(text.mask(cells.is_missing(text)))[0]
    level = pd.Series(codes, text.index).where(codes >= 0).groupby(series).ffill()
    changes = level.groupby(series).diff().fillna(0) != 0
    if not changes.any():
        return None
    if _SESSION.fullmatch(name):
        return changes.idxmax()
    stretch = (changes | (trials["position"] == 0)).cumsum()
    affected = changes.groupby(series).transform("any")
    lasting = stretch[affected].value_counts().median() >= LEAST_STRETCH
    if not (_CONDITION.fullmatch(name) or (lasting and affected.mean() > 0.25)):
        return None
    if _counts_reversals(trials[affected], changes[affected], stretch[affected]):
        return None
    steps = cells.number_or_nan(text).groupby(series).diff()[changes]
    pauses = _learning_goes_on(trials, changes) or _within_blocks(trials, changes, stretch)
    return None if (steps == 1).all() and pauses else changes.idxmax()


def _within_blocks(trials: pd.DataFrame, changes: pd.Series, stretch: pd.Series) -> bool:
    """Whether a column only cuts up blocks that carry over, as a scanner's runs may."""
    block = trials["condition"]
    carried = (block.groupby(trials["series"]).nunique() > 1).all()
    inside = (block == block.shift())[changes].all()
    return carried and inside and (block.groupby(stretch).nunique() == 1).mean() > 0.5


def _counts_reversals(trials: pd.DataFrame, changes: pd.Series, stretch: pd.Series) -> bool:
    """Whether a column changes with every reversal, or with the first, and only then."""
    series = trials["series"]
    known = trials["correct_option"].groupby(series).ffill()
    if known.isna().mean() > 0.5:
        return _feedback_flips(trials, stretch)
    reversals = known.groupby(series).diff().fillna(0) != 0

    def near(flags: pd.Series) -> pd.Series:
        return flags | flags.shift(fill_value=False) | flags.shift(-1, fill_value=False)

    firsts = reversals & (reversals.groupby(series).cumsum() == 1)
    marks_all = near(reversals)[changes].mean() > 0.9 and near(changes)[reversals].mean() > 0.9
    return marks_all or near(firsts)[changes].mean() > 0.9


def _feedback_flips(trials: pd.DataFrame, stretch: pd.Series) -> bool:
    """Whether feedback favours one option all through a stretch, and the other after it."""
    # For each option, how far the feedback spoke for it: ±1 if there are two.
    chosen = 2 * pd.get_dummies(trials["choice"], dtype=float) - 2 / option_count(trials)
    paid = chosen.mul(np.sign(trials["outcome"]).replace(0, -1), axis=0)
    since, until = (paid.groupby(stretch).cumcount(ascending=way) for way in (True, False))

    def agreement(before: pd.DataFrame, after: pd.DataFrame) -> float:
        earlier, later = (
            part.groupby([trials["series"], stretch]).mean() for part in (before, after)
        )
        return (earlier.groupby(level=0).shift() * later).mean().mean()

    # The next reversal may come soon or late, so several spans are tried. A stretch with a
    # reversal inside it favours an option at its end far more than as a whole.
    spans = (paid.where(since < span, axis=0) for span in (8, 20, len(paid)))
    return any(
        agreement(paid, after) < min(-0.02, 0.5 * agreement(paid.where(until < 20, axis=0), after))
        for after in spans
    )


def _learning_goes_on(trials: pd.DataFrame, changes: pd.Series) -> bool:
    """Whether feedback plainly guides the next choice across these rows, as after a mere pause."""
    follows = _follows_feedback(trials) - 0.5
    across = follows[changes]
    plain = 2 * across.mean() * np.sqrt(across.count()) > OVERWHELMING
    return plain and across.mean() > 0.6 * follows[~changes].mean()
