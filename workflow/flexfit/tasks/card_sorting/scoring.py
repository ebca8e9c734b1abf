"""The test and its scoring, for people and agents alike, with many sessions side by side."""

import numpy as np
from numpy.typing import NDArray

from flexfit.config.card_sorting import Procedure
from flexfit.data.trials import latest


class Examiner:
    """Gives feedback, changes the rule and keeps the score, one card at a time.

    A set of dimensions is three bits of a byte, so an unambiguous response is a power of two.
    Flags and counts are bytes too: multiplying by a flag is many times faster than `np.where`.
    """

    def __init__(self, sessions: int, procedure: Procedure, order: NDArray | None = None) -> None:
        """`order` (category × session) is each category's dimension. By default they take turns."""

        def zeros() -> NDArray:
            return np.zeros(sessions, dtype=np.uint8)

        self.procedure = procedure
        self.testing = zeros() + 1
        self.order = None if order is None else (1 << order).astype(np.uint8)
        self.rule = zeros() + 1 if self.order is None else self.order[0]
        self.run = zeros()
        self.categories, self.errors = zeros(), zeros()
        self.perseverative_errors, self.set_failures = zeros(), zeros()
        self.perseverated_to = zeros()
        self.in_sandwich, self.sandwiched_errors = zeros(), zeros()
        self.last_matched, self.repeats = zeros(), zeros()

    def right_pile(self, matches: NDArray) -> NDArray:
        """For the next card, from 1. It is 0 where the session has ended."""
        return np.choose(self.rule >> 1, matches) * self.testing

    def judge(self, matches: NDArray, piles: NDArray) -> NDArray:
        """Score one card in each session, and return 1 where the sort was correct.

        `matches` (dimension × session) is the pile that the card matches on each dimension, and
        `piles` the one chosen. A session that has ended keeps its score.
        """
        first, second, third = _flag(matches == piles)
        matched = first + 2 * second + 4 * third
        correct = _flag((matched & self.rule) != 0)
        error = self.testing * (1 - correct)
        self.errors += error
        self.set_failures += error * _flag(self.run >= self.procedure.fms_after)
        self._score_perseveration(matched, error, error * _flag(first + second + third == 1))

        self.run = (self.run + 1) * correct * self.testing
        completed = _flag(self.run == self.procedure.run)
        self.categories += completed
        self.run *= 1 - completed
        self._perseverate_to(self.rule, completed)
        if self.order is None:
            self.rule += self.rule * completed
            self.rule -= 7 * _flag(self.rule == 8)
        else:
            self.rule = self.order[self.categories % len(self.order), np.arange(len(correct))]
        self.testing = _flag(self.categories < self.procedure.categories)
        return correct

    def _score_perseveration(self, matched: NDArray, error: NDArray, unambiguous: NDArray) -> None:
        perseverative = error * _flag(matched == self.perseverated_to) * unambiguous
        # Ambiguous errors wait here until a second perseverative error closes the sandwich.
        self.in_sandwich *= _flag((matched & self.perseverated_to) != 0)
        self.sandwiched_errors *= self.in_sandwich
        self.perseverative_errors += perseverative * (1 + self.sandwiched_errors)
        self.sandwiched_errors = (self.sandwiched_errors + error) * (1 - perseverative)
        self.in_sandwich |= perseverative

        other = unambiguous - perseverative
        self.repeats = other * (1 + self.repeats * _flag(matched == self.last_matched))
        self.last_matched = matched
        is_new = (self.perseverated_to == 0) | (self.repeats == 3)
        self._perseverate_to(matched, other * _flag(is_new))

    def _perseverate_to(self, rule: NDArray, where: NDArray) -> None:
        elsewhere = 1 - where
        self.perseverated_to = rule * where + self.perseverated_to * elsewhere
        self.in_sandwich *= elsewhere

    def indices(self) -> NDArray:
        """Session × index, in the order of `INDICES`."""
        errors, perseverative = self.errors, self.perseverative_errors
        scores = self.categories, errors, perseverative, errors - perseverative, self.set_failures
        return np.stack(scores, axis=1).astype(np.int16)


def _flag(condition: NDArray) -> NDArray:
    return condition.view(np.uint8)


def score(
    matches: NDArray, piles: NDArray, procedure: Procedure, order: NDArray | None = None
) -> NDArray:
    """Session × index. `matches` is card × dimension × session, and `piles` card × session."""
    examiner = Examiner(piles.shape[1], procedure, order)
    for card in range(min(len(piles), procedure.cards)):
        examiner.judge(matches[card], piles[card])
    return examiner.indices()


def follow(hits: NDArray, feedback: NDArray, procedure: Procedure) -> tuple[NDArray, NDArray]:
    """One session's order of rules, and each card's category, which runs out at the test's end.

    `hits` (card × dimension) is where the chosen pile matches, and `feedback` is 1, 0 or NaN. Each
    category gets the rule that agrees with it for longest, and in a tie the one whose turn it is.
    """
    order, category, start = [-1], np.zeros(len(hits), dtype=int), 0
    for _ in range(procedure.categories):
        tried = {
            rule: _category(hits[start:, rule], feedback[start:], procedure.run)
            for rule in [(order[-1] + ahead) % 3 for ahead in (1, 2, 3)]
        }
        order.append(max(tried, key=lambda candidate: tried[candidate][0]))
        start += tried[order[-1]][1]
        category[start:] += 1
    category[procedure.cards :] = procedure.categories
    return np.array(order[1:]), category


def _category(right: NDArray, feedback: NDArray, run: int) -> tuple[float, int]:
    """Under one rule, the cards before the feedback first differs, and those in the category."""
    place = np.arange(len(right))
    completing = np.flatnonzero(place - latest(~right) == run)
    length = int(completing[0]) + 1 if len(completing) else len(right)
    return min(place[:length][(right == 1 - feedback)[:length]], default=np.inf), length
