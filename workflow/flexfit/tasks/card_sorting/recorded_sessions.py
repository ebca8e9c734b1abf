"""Scoring people's trial-level files."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.card_sorting import CardSorting
from flexfit.data import cells
from flexfit.data.problems import Problems
from flexfit.data.tables import read_table
from flexfit.errors import FlexfitError
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.recorded_rules import check_feedback, feedback_column, follow
from flexfit.tasks.card_sorting.records import Records
from flexfit.tasks.card_sorting.scoring import score

NO_PILE = 4  # an unanswered card, which matches on no dimension
STANDARD_KEY_CARDS = (
    ("red", "green", "yellow", "blue"),
    ("triangle", "star", "cross", "circle"),
    ("one", "two", "three", "four"),
)


def trial_columns(config: CardSorting) -> list[str]:
    """The columns that trial files must have, beside the ID."""
    columns = config.columns
    named = [name for name in (columns.trial, columns.correct, columns.rule) if name]
    return [columns.choice, *named, *(() if config.deck else columns.dimensions)]


def score_sessions(records: Records, ids: pd.Series, config: CardSorting) -> pd.DataFrame:
    """Each participant's indices, and how many cards were scored, missed and sorted too late."""
    columns, procedure, problems = config.columns, config.procedure, Problems()
    with problems.gathering():
        position = _positions(records, ids, columns.trial or "trial")
    with problems.gathering():
        chosen = _piles(
            records, columns.choice, config.piles, "Check card_sorting.piles.", may_be_empty=True
        )
    with problems.gathering():
        matched = _read_deck(config) if config.deck else _matches(records, config)
    if columns.correct:
        with problems.gathering():
            check_feedback(records, columns.correct)
    problems.raise_any()

    person, people = pd.factorize(ids)
    length = max(position.max() + 1, procedure.cards)
    piles = np.full((length, len(people)), NO_PILE)
    piles[position, person] = chosen
    matches = np.zeros((length, 3, len(people)), dtype=int)
    matches[position, :, person] = matched[position % len(matched)] if config.deck else matched
    hits = matches[position, :, person] == chosen[:, None]
    order = np.lexsort((position, person))
    source, recorded = feedback_column(records, ids, hits, order, config)
    rules = np.zeros_like(piles)
    for own in np.split(order, np.bincount(person).cumsum()[:-1]):
        rules[position[own], person[own]] = follow(hits[own], recorded[own], procedure.run)[0]
    indices, feedback = score(matches, piles, procedure, rules)
    reordered = (feedback != score(matches, piles, procedure)[1]).any(axis=0)

    sorted_cards, scored = np.bincount(person), (feedback >= 0).sum(axis=0)
    expected = feedback[position, person]
    is_wrong = (expected >= 0) & ~np.isnan(recorded) & (expected != recorded)
    # After one disagreement the rule may differ too, so later ones say nothing new.
    first_wrong = pd.Series(position, index=ids.index)[is_wrong].groupby(ids[is_wrong]).idxmin()
    problems += [
        f"{place}, column {source!r} holds {records.rows.at[place, source]!r}, which fits no "
        "rule that has held since the last category. Check the cards, card_sorting.key_cards and "
        "card_sorting.procedure."
        for place in first_wrong
    ]
    last_rows = ids.index.to_series().groupby(person).last()
    problems += [
        f"{last_rows[i]}: {people[i]!r} stops after {sorted_cards[i]} of "
        f"{procedure.cards} cards, with {indices[i, 0]} of {procedure.categories} categories. "
        "List the ID in card_sorting.exclude, or change card_sorting.procedure."
        for i in np.flatnonzero(sorted_cards < scored)
        if people[i] not in first_wrong
    ]
    problems.raise_any()
    return pd.DataFrame(indices, index=people, columns=list(INDICES)).assign(
        cards=scored,
        cards_missed=((piles == NO_PILE) & (feedback >= 0)).sum(axis=0),
        cards_after_end=sorted_cards - scored,
        own_rule_order=reordered.astype(int),
    )


def _positions(records: Records, ids: pd.Series, column: str) -> NDArray:
    """Each row's place in its session, from 0."""
    if column not in records.rows:
        return ids.groupby(ids).cumcount().to_numpy()
    numbers = records.numbers(column, 1, 1000)
    records.refuse(column, numbers.isna(), "every card needs its number.")
    astray = numbers[numbers != numbers.groupby(ids).rank(method="first")]
    first = astray.groupby(ids[astray.index]).idxmin()
    fault = "each participant's cards must be numbered 1, 2, 3 and so on, with no gap or repeat."
    records.refuse(column, ids.index.isin(first), fault)
    return numbers.to_numpy(dtype=int) - 1


def _piles(
    records: Records, column: str, codes: tuple[str, ...], fault: str, may_be_empty: bool = False
) -> NDArray:
    pile_of = {cells.code_key(code): pile for pile, code in enumerate(codes)}
    text = records.rows[column]
    piles = cells.per_value(text, lambda cell: pile_of.get(cells.code_key(cell), NO_PILE), int)
    unknown = (piles == NO_PILE) & ~(cells.is_missing(text) & may_be_empty)
    records.refuse(column, unknown, f"not one of {cells.listing(codes)}. {fault}")
    return piles.to_numpy()


def _matches(records: Records, config: CardSorting) -> NDArray:
    """Row × dimension: the pile that the card matches."""
    problems, piles = Problems(), []
    for column in config.columns.dimensions:
        found = set(map(cells.code_key, records.rows[column].unique()))
        # Key cards differ between versions, so only feedback can vouch for the standard ones.
        standard = [w for w in STANDARD_KEY_CARDS if config.columns.correct and found <= set(w)]
        codes = config.key_cards.get(column) or next(iter(standard), config.piles)
        fault = (
            "If cards are described in words, list each pile's in card_sorting.key_cards, as in "
            f"{{{column}: [first, second, third, fourth]}}."
        )
        with problems.gathering():
            piles.append(_piles(records, column, codes, fault))
    problems.raise_any()
    return np.column_stack(piles)


def _read_deck(config: CardSorting) -> NDArray:
    """Card × dimension. A deck of 64 is dealt twice."""
    path, dimensions = Path(str(config.deck)).expanduser(), list(config.columns.dimensions)
    try:
        deck = read_table(path, dimensions)
        deck.index = [f"{path}, row {row}" for row in deck.index]
    except FlexfitError as error:
        # An answer sheet has a row per dimension, with or without a row of card numbers.
        numbers = [f"card {card}" for card in range(1, read_table(path, []).shape[1])]
        deck = read_table(path, [], header=["dimension", *numbers]).set_index("dimension").T
        found = [cells.find_column(deck.columns, name) for name in dimensions]
        if None in found or deck.columns.has_duplicates:
            raise error from None
        deck = deck[found].set_axis(dimensions, axis=1)
        deck.index = [f"{path}, {card}" for card in numbers]
    if len(deck) != 64 and len(deck) < config.procedure.cards:
        raise FlexfitError(
            f"{path} lists {len(deck)} cards. List all {config.procedure.cards}, or a deck of 64."
        )
    return _matches(Records(deck), config)
