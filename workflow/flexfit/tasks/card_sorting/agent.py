"""The whole agent: it looks at rendered cards, compares its images of them, and moves them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.card_sorting import Procedure
from flexfit.tasks.card_sorting import cards
from flexfit.tasks.card_sorting.networks import Networks
from flexfit.tasks.card_sorting.scoring import Examiner
from flexfit.tasks.card_sorting.session import Agent, trials

type Position = tuple[int, int]  # row and column of a card's top left pixel

_STEP = cards.SIDE + 4
TARGET_POSITIONS = [(0, pile * _STEP) for pile in range(4)]
PILE_POSITIONS = [(_STEP, pile * _STEP) for pile in range(4)]
DECK_POSITION = (2 * _STEP, 0)
# Images generated from one attribute are identical; from two, they lie much further apart.
SAME_WITHIN = 0.01


class Tabletop:
    """The environment: four target cards, a pile below each, and the deck, all as pixels."""

    def __init__(self) -> None:
        self.images = cards.render()
        self.pixels = np.zeros((3 * _STEP, 4 * _STEP, 3), dtype=np.float32)
        for card, position in zip(cards.TARGETS.tolist(), TARGET_POSITIONS, strict=True):
            self.lay(card, position)

    def view(self, position: Position) -> NDArray:
        """The visual sensor: the 28 × 28 pixels at a position."""
        row, column = position
        return self.pixels[row : row + cards.SIDE, column : column + cards.SIDE]

    def lay(self, card: int, position: Position) -> None:
        self.view(position)[:] = self.images[card]

    def move(self, source: Position, destination: Position) -> None:
        """The motor step."""
        self.view(destination)[:] = self.view(source)
        self.view(source)[:] = 0


def reconstruct(networks: Networks, images: NDArray, selected: NDArray) -> NDArray:
    """The images as the agent represents them under the selected rule (a one-hot code)."""
    top = networks.perceive(images)
    # The manipulator: the selector lifts one group's inhibition, and one unit wins within it.
    inhibition = 1 - selected.astype(np.float32)
    winners = np.eye(4, dtype=np.float32)[top.argmax(axis=2)]
    return networks.generate(np.maximum(winners - inhibition[:, None], 0))


def look_alike(first: NDArray, second: NDArray) -> bool:
    """The visual comparator."""
    return bool(np.linalg.norm(first - second) < SAME_WITHIN)


class WholeAgent:
    """Sorts by sight and speaks through the verbal network."""

    def __init__(self, networks: Networks) -> None:
        self.networks = networks
        self.tabletop = Tabletop()

    def sort(self, dealt: NDArray, selected: NDArray) -> NDArray:
        piles = np.empty_like(dealt)
        for session, card in enumerate(dealt):
            self.tabletop.lay(card, DECK_POSITION)
            piles[session] = self._search(selected[:, session])
            self.tabletop.move(DECK_POSITION, PILE_POSITIONS[piles[session]])
        return piles

    def _search(self, selected: NDArray) -> int:
        """Look at the deck, then at each target in turn until one looks the same."""

        def see(position: Position) -> NDArray:
            return reconstruct(self.networks, self.tabletop.view(position)[None], selected)

        in_hand = see(DECK_POSITION)
        for pile, position in enumerate(TARGET_POSITIONS):
            if look_alike(in_hand, see(position)):
                return pile
        raise RuntimeError("No target looks like the card: the networks are not trained.")

    def speak(self, selected: NDArray, reward: NDArray) -> NDArray:
        output = self.networks.verbal.predict(np.vstack([selected, reward]).T)
        # Rounding removes the network's residual error, so that the fast path is exact.
        return output.T.round().astype(np.float32)


def trace(
    agent: Agent, parameters: NDArray, procedure: Procedure, rng: np.random.Generator
) -> pd.DataFrame:
    """One session, card by card, with each rule's memory after the card."""
    examiner = Examiner(1, procedure)
    rows, categories = [], 0
    for number, trial in enumerate(trials(agent, parameters[None], examiner, rng), start=1):
        rows.append(
            {
                "trial": number,
                "card": int(trial.dealt[0]),
                "rule": cards.RULES[categories % 3],
                "selected": cards.RULES[trial.selected[:, 0].argmax()],
                "pile": int(trial.piles[0]) + 1,
                "correct": bool(trial.correct[0]),
                **dict(zip(cards.RULES, trial.memory[:, 0].tolist(), strict=True)),
            }
        )
        categories = int(examiner.categories[0])
    return pd.DataFrame(rows)
