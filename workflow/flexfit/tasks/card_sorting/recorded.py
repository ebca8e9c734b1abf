"""Reads each card, the pile chosen and the rule in force out of people's trial files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.card_sorting import CardSorting
from flexfit.data import cells
from flexfit.data.layouts import marked_missed
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows
from flexfit.data.tables import read_table
from flexfit.data.trials import input_columns
from flexfit.errors import FlexfitError, suggest
from flexfit.tasks.card_sorting.cards import CARDS, RULES
from flexfit.tasks.card_sorting.scoring import follow

STANDARD_KEY_CARDS = (
    ("red", "green", "yellow", "blue"),
    ("triangle", "star", "cross", "circle"),
    ("one", "two", "three", "four"),
)
_RIGHT, _WRONG = ["1", "yes", "correct", "right"], ["0", "no", "incorrect", "wrong"]


def read_sorts(
    config: CardSorting, rows: TrialRows, trials: pd.DataFrame, problems: Problems
) -> pd.DataFrame:
    """The tidy columns of the arranged `trials`, and each one's `after_end` and `own_order`."""
    columns = config.columns
    missed = marked_missed(rows, config) | cells.is_missing(rows[columns.choice])
    fault = "Check card_sorting.piles, or list a miss in card_sorting.missed_when."
    with problems.gathering():
        chosen = _piles(rows[columns.choice][~missed], config.piles, rows.locate, fault)
    with problems.gathering():
        matched = (
            _dealt(config, trials) if config.deck else _matches(rows.table, rows.locate, config)
        )
    if columns.correct:
        text = rows[columns.correct][~missed]
        stray = text[_as_feedback(text).isna() & ~cells.is_missing(text)]
        problems += cells.complain(stray, rows.locate, "expected 1 or 0.")
    problems.raise_any()

    chosen, matched = chosen.reindex(trials.index), matched.loc[trials.index]
    hits = matched.eq(chosen, axis=0).to_numpy()
    source, recorded = _feedback(rows, trials, hits, config)
    rule, category, differs = _rules(trials, hits, recorded, config)
    # After one disagreement the rule may differ too, so later ones say nothing new.
    first_wrong = trials["series"][differs].drop_duplicates().index
    fault = (
        "that fits no rule that has held since the last category. Check the cards, "
        "card_sorting.key_cards and card_sorting.procedure."
    )
    problems += cells.complain(rows[source][first_wrong], rows.locate, fault) if source else []
    if config.deck or not source:  # nothing else would show that a card is lost
        _check_numbers(rows, trials, columns.trial or "trial", problems)

    right = matched.to_numpy()[np.arange(len(rule)), rule]
    after_end = category == config.procedure.categories
    tidy = pd.DataFrame({"choice": chosen, "correct_option": right.astype(float), "options": 4})
    tidy.insert(1, "outcome", (2.0 * (chosen == right) - 1).where(chosen.notna()))
    for name, (_, piles) in zip(RULES, matched.items(), strict=True):
        tidy[input_columns(name, 4)] = np.eye(4)[piles - 1]
    tidy = tidy.assign(after_end=after_end, own_order=(rule != category % 3) & ~after_end)
    notes = {
        "Unanswered cards count as non-perseverative errors": chosen.isna() & ~after_end,
        "Cards sorted after the test had ended are left out": after_end,
        "Had the rules in another order, and are scored by it": tidy["own_order"],
    }
    rows.notes += [Note(fact, trials["participant"][on]) for fact, on in notes.items() if on.any()]
    return tidy


def _check_numbers(rows: TrialRows, trials: pd.DataFrame, column: str, problems: Problems) -> None:
    origin = min(trials["trial"].min(), 1)
    astray = trials["series"][trials["trial"] != trials["position"] + origin].drop_duplicates()
    if len(astray):
        fault = "each participant's cards must be numbered 1, 2, 3 and so on, with no gap."
        problems += cells.complain(rows[column][astray.index], rows.locate, fault)


def _rules(
    trials: pd.DataFrame, hits: NDArray, feedback: NDArray, config: CardSorting
) -> tuple[NDArray, NDArray, NDArray]:
    """Each card's rule and category, and whether the feedback disagrees with that rule."""
    starts, count = np.flatnonzero(trials["position"] == 0)[1:], config.procedure.categories
    sessions = zip(np.split(hits, starts), np.split(feedback, starts), strict=True)
    orders, categories = zip(*(follow(*own, config.procedure) for own in sessions), strict=True)
    category = np.concatenate(categories)
    rule = np.array(orders)[trials["series"], category % count]
    return rule, category, (hits[np.arange(len(rule)), rule] == 1 - feedback) & (category < count)


def _feedback(
    rows: TrialRows, trials: pd.DataFrame, hits: NDArray, config: CardSorting
) -> tuple[str | None, NDArray]:
    """The column that shows the rules, if any, and 1, 0 or NaN for each trial's feedback."""
    columns, table = config.columns, rows.table.loc[trials.index]
    if columns.correct:
        return columns.correct, _as_feedback(rows[columns.correct][trials.index]).to_numpy()
    for name in [] if columns.rule else table.columns:
        feedback = _as_feedback(table[name]).to_numpy()
        if set(feedback[~cells.is_missing(table[name])]) == {0, 1}:
            misfits = trials["series"][_rules(trials, hits, feedback, config)[2]].nunique()
            if cells.name_key(name) == "correct" or misfits < trials["series"].nunique() / 2:
                return name, feedback
    if not (columns.rule or rows.has("rule")):
        return None, np.full(len(trials), np.nan)
    text = _column(table, rows.locate, columns.rule or "rule")
    first = 0 if cells.matches(text, ["0"]).any() else 1
    numbers = {cells.code_key(str(first + i)): name for i, name in enumerate(columns.dimensions)}
    names = cells.per_value(text, lambda cell: numbers.get(cells.code_key(cell), cell))
    rule = _piles(names, columns.dimensions, rows.locate, "A rule is one of these, or its place.")
    return str(text.name), hits[np.arange(len(hits)), rule - 1].astype(float)


def _column(table: pd.DataFrame, locate: cells.Locate, name: str) -> pd.Series:
    if not (found := cells.find_column(table.columns, name)):
        raise FlexfitError(
            f"{locate(table.index[0])}: there is no column {name!r}. "
            f"{suggest(name, table.columns)} Name yours in card_sorting.columns."
        )
    return table[found]


def _as_feedback(text: pd.Series) -> pd.Series:
    right = cells.matches(text, _RIGHT)
    return right.astype(float).where(right | cells.matches(text, _WRONG))


def _piles(text: pd.Series, codes: tuple[str, ...], locate: cells.Locate, advice: str) -> pd.Series:
    """Each cell's place among the codes, from 1."""
    place = {cells.code_key(code): pile for pile, code in enumerate(codes, 1)}
    piles = cells.per_value(text, lambda cell: place.get(cells.code_key(cell), 0), int)
    fault = f"not one of {cells.listing(codes)}. {advice}"
    Problems(cells.complain(text[piles == 0], locate, fault)).raise_any()
    return piles


def _matches(table: pd.DataFrame, locate: cells.Locate, config: CardSorting) -> pd.DataFrame:
    """Row × dimension: the pile that the card matches."""
    problems, piles, columns = Problems(), {}, config.columns
    for column, standard in zip(columns.dimensions, STANDARD_KEY_CARDS, strict=True):
        codes = config.key_cards.get(column)
        advice = (
            "If cards are described in words, list each pile's in card_sorting.key_cards, as in "
            f"{{{column}: [first, second, third, fourth]}}."
        )
        with problems.gathering():
            text = _column(table, locate, columns.card or column)
            if columns.card:
                text = _word_in(text, codes := codes or standard)
            found = set(map(cells.code_key, text.unique()))
            # Key cards differ between versions, so only feedback can vouch for the standard ones.
            known = [words for words in STANDARD_KEY_CARDS if columns.correct and found <= {*words}]
            piles[column] = _piles(text, codes or [*known, config.piles][0], locate, advice)
    problems.raise_any()
    return pd.DataFrame(piles)


def _word_in(names: pd.Series, words: tuple[str, ...]) -> pd.Series:
    """The one word of these that a card's name holds, or else the whole name."""

    def word(name: str) -> str:
        spelled = re.sub("[1-4]", lambda digit: STANDARD_KEY_CARDS[2][int(digit[0]) - 1], name)
        found = [word for word in words if cells.plain(word) in cells.plain(f"{name} {spelled}")]
        return found[0] if len(found) == 1 else name

    return cells.per_value(names, word)


def _dealt(config: CardSorting, trials: pd.DataFrame) -> pd.DataFrame:
    """Trial × dimension, from the file of the deck. A deck of 64 is dealt twice."""
    path, columns = Path(str(config.deck)).expanduser(), config.columns
    wanted = [columns.card] if columns.card else list(columns.dimensions)
    try:
        deck = read_table(path, wanted)
        places = [f"row {row}" for row in deck.index]
    except FlexfitError as error:
        # An answer sheet has a row per dimension, with or without a row of card numbers.
        places = [f"card {card}" for card in range(1, read_table(path, []).shape[1])]
        deck = read_table(path, [], header=["dimension", *places]).set_index("dimension").T
        if deck.columns.has_duplicates or not all(cells.find_column(deck, n) for n in wanted):
            raise error from None
    if len(deck) != len(CARDS) and len(deck) < config.procedure.cards:
        raise FlexfitError(
            f"{path} lists {len(deck)} cards. List all {config.procedure.cards}, or a deck of 64."
        )
    matched = _matches(deck.set_axis([f"{path}, {place}" for place in places]), str, config)
    return matched.iloc[trials["position"] % len(deck)].set_axis(trials.index)
