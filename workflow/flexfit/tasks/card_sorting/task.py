"""Card sorting as a `Task`. The options are the four piles, and everyone has one series."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.card_sorting import Procedure
from flexfit.data.trials import Trials
from flexfit.tasks import INDICES
from flexfit.tasks.bandits.curves import Grid
from flexfit.tasks.bandits.measures import Units
from flexfit.tasks.bandits.schedules import Feedback, Game, Noise, Rows, Schedule
from flexfit.tasks.bandits.task import Task
from flexfit.tasks.card_sorting.cards import CARDS, RULES
from flexfit.tasks.card_sorting.scoring import Examiner, follow, score


class SortingTask(Task):
    """A model gets the cards, misses and order of rules of the person in whose place it plays."""

    @property
    def procedure(self) -> Procedure:
        assert self.trials.procedure
        return self.trials.procedure

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.trials.conditions, self.procedure.cards)

    @cached_property
    def _orders(self) -> NDArray:
        """Category × person: the rules that the real feedback shows."""
        real = self.trials
        hits, right = _matches(real) == real.choice[:, None], (real.outcome > 0).astype(float)
        sessions = (np.split(values, real.offset[1:]) for values in (hits, right))
        orders = [follow(h, r, self.procedure)[0] for h, r in zip(*sessions, strict=True)]
        return np.transpose(orders)

    @cached_property
    def _finished(self) -> NDArray:
        """Who went on until the test ended."""
        completed = self._indices(self.trials)["CC"] == self.procedure.categories
        return completed | (self.trials.length == self.procedure.cards)

    def _people(self, trials: Trials) -> NDArray:
        names = pd.Index(self.trials.participants)
        return names.get_indexer(trials.participants)[trials.participant]

    def _indices(self, trials: Trials) -> dict[str, NDArray]:
        """Cards that were never dealt count as errors here, if the test had not ended."""
        dealt, sets = _dealt(trials, self.procedure.cards), trials.choice.shape[:-1]
        was_dealt = np.arange(len(dealt))[:, None] < trials.length
        piles = np.atleast_2d(trials.choice)[:, dealt] * was_dealt
        scores = score(
            np.tile(_matches(trials)[dealt].swapaxes(1, 2), len(piles)),
            np.hstack(list(piles)),
            self.procedure,
            np.tile(self._orders[:, self._people(trials)], len(piles)),
        )
        return dict(zip(INDICES, scores.T.reshape(len(INDICES), *sets, -1), strict=True))

    def measure(self, trials: Trials, history: Trials | None = None) -> dict[str, NDArray]:
        """The indices need a whole test, and choices that make their own history."""
        measures = {"accuracy": Units(trials).share(trials.chose_correct, trials.scored)}
        indices = {} if history else self._indices(trials)
        finished = self._finished[self._people(trials)]
        return measures | {name: np.where(finished, x, np.nan) for name, x in indices.items()}

    def schedule(self, series: Trials | None = None) -> Schedule:
        series = series or self.trials
        people, cards = self._people(series), self.procedure.cards
        blank = replace(series, length=np.where(self._finished[people], cards, series.length))
        own = _dealt(series, cards)[blank.position, blank.trial_series]
        answered = (series.choice[own] > 0) | (series.position[own] != blank.position)
        trials = replace(
            blank,
            choice=answered.astype(np.int8),
            outcome=answered.astype(np.int8),
            correct=np.zeros(0),
            inputs={name: values[own] for name, values in series.inputs.items()},
        )
        return _Test(trials, np.zeros(0), order=self._orders[:, people])

    def describe_recorded_feedback(self) -> str:
        return (
            "Simulations took the test with each participant's own cards, misses and order of "
            "rules, until it ended or the participant had given up."
        )


def _matches(trials: Trials) -> NDArray:
    """Trial × dimension: the pile that the card matches."""
    piles = [trials.inputs[name].argmax(axis=1) + 1 for name in RULES]
    return np.column_stack(piles).astype(np.int8)


def _dealt(trials: Trials, cards: int) -> NDArray:
    """Place × series: the trial that has that card. Past a series' end, its deck is dealt again."""
    place = np.arange(cards)[:, None]
    return trials.offset + np.where(
        place < trials.length, place, place % len(CARDS) % trials.length
    )


@dataclass(frozen=True)
class _Test(Schedule):
    order: NDArray = field(kw_only=True)  # of the rules, as category × series

    def game(self, sets: int, noise: Noise) -> Game:
        return _Sorting(self, sets, noise)


class _Sorting(Game):
    """A test that has ended goes on as missed trials, with no right pile."""

    def __init__(self, test: _Test, sets: int, noise: Noise) -> None:
        super().__init__(test, sets, noise)
        assert test.trials.procedure
        self._matches, self._shape = _matches(test.trials), (len(test.trials.length), sets)
        order = test.order.repeat(sets, axis=1)
        self._examiner = Examiner(order.shape[1], test.trials.procedure, order)

    def feedback(self, rows: Rows, trials: NDArray, choice: NDArray, is_first: bool) -> Feedback:
        matches, piles = np.zeros((3, *self._shape), np.int8), np.zeros(self._shape, np.int8)
        matches[:, rows] = self._matches[trials].T[..., None]
        right = self._examiner.right_pile(matches.reshape(3, -1)).reshape(self._shape)[rows]
        piles[rows] = choice = choice * self._schedule.trials.choice[trials, None] * (right > 0)
        self._examiner.judge(matches.reshape(3, -1), piles.ravel())
        return Feedback(choice, np.where(choice == right, 1, -1) * (choice > 0), right, right)
