"""Sessions of the test: one loop for the whole agent and for the fast path."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from flexfit.config.card_sorting import Procedure
from flexfit.tasks.card_sorting import cards
from flexfit.tasks.card_sorting.memory import WorkingMemory
from flexfit.tasks.card_sorting.scoring import Examiner


class Agent(Protocol):
    """What surrounds working memory. `selected` is a one-hot code, rule × session."""

    def sort(self, dealt: NDArray, selected: NDArray) -> NDArray:
        """The pile on which each session's card is put."""

    def speak(self, selected: NDArray, reward: NDArray) -> NDArray:
        """Rule × session: +1 on the selected rule after a reward, −1 after an error, else 0."""


class RuleLevelAgent:
    """The fast path: what the trained networks do, without the pixels."""

    def sort(self, dealt: NDArray, selected: NDArray) -> NDArray:
        first, second, third = cards.attributes(dealt) * selected.view(np.uint8)
        return first + second + third

    def speak(self, selected: NDArray, reward: NDArray) -> NDArray:
        return selected * (2 * reward - 1)


class Trial(NamedTuple):
    """One card in every session. `memory` is the state after it, until the next card."""

    dealt: NDArray
    selected: NDArray
    piles: NDArray
    correct: NDArray
    memory: NDArray


def trials(
    agent: Agent, parameters: NDArray, examiner: Examiner, rng: np.random.Generator
) -> Iterator[Trial]:
    """Play a session with each row of `parameters`, until the last of them ends."""
    sessions = len(parameters)
    memory = WorkingMemory(parameters)
    deck = cards.shuffle(sessions, rng)
    maintain = np.ones(sessions, dtype=np.float32)
    for position in range(examiner.procedure.cards):
        dealt = deck[position % len(deck)]
        selected = memory.select(rng.random(sessions, dtype=np.float32))
        code = selected.astype(np.float32)
        memory.hear(agent.speak(code, maintain))
        piles = agent.sort(dealt, selected)
        correct = examiner.judge(cards.attributes(dealt), piles)
        reward = correct.astype(np.float32)
        memory.reinforce(code, reward)
        memory.decay()
        memory.hear(agent.speak(code, reward))
        yield Trial(dealt, selected, piles, correct, memory.units)
        if not examiner.testing.any():
            return


def play(parameters: NDArray, procedure: Procedure, rng: np.random.Generator) -> NDArray:
    """Session × index: the scores of a rule-level agent for each row of `parameters`."""
    examiner = Examiner(len(parameters), procedure)
    for _ in trials(RuleLevelAgent(), parameters, examiner, rng):
        pass
    return examiner.indices()
