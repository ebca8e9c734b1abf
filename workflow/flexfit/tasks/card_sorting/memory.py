"""Working memory, the motivational component and the selector. Arrays are rule × session."""

import numpy as np
from numpy.typing import NDArray

PARAMETERS = {
    "mu": "μ (error sensitivity)",
    "phi": "φ (memory decay)",
    "tau": "τ (distractibility)",
    "lambda": "λ (inner speech)",
}
BASELINE = 0.5
REWARD_RATE = 0.7


def silenced(parameters: NDArray) -> NDArray:
    """The same parameter sets without inner speech."""
    return parameters * [name != "lambda" for name in PARAMETERS]


class WorkingMemory:
    """A unit per rule, in each session. Equation numbers are the supplement's."""

    def __init__(self, parameters: NDArray) -> None:
        """`parameters` is session × parameter, in the order of `PARAMETERS`."""
        self.mu, self.phi, tau, self.lambda_ = np.array(parameters.T, np.float32, order="C")
        self.gain = 1 / np.maximum(tau, 1e-6)  # τ = 0 is the limit: the most active rule wins
        self.units = np.full((3, len(parameters)), BASELINE, dtype=np.float32)

    def select(self, uniform: NDArray) -> NDArray:
        """Draw a rule from the softmax (eq. 3), as a one-hot code."""
        odds = self.units - self.units.max(axis=0)
        odds *= self.gain
        np.clip(odds, -40, 0, out=odds)  # subnormal results would slow `exp` down
        first, second, third = np.exp(odds, out=odds)
        second += first
        point = uniform * (second + third)
        selected = np.empty(self.units.shape, dtype=bool)
        np.less(point, first, out=selected[0])
        np.greater_equal(point, second, out=selected[2])
        np.equal(selected[0], selected[2], out=selected[1])
        return selected

    def hear(self, speech: NDArray) -> None:
        """Add the verbal component's output (eq. 4)."""
        self.units += self.lambda_ * speech
        np.clip(self.units, 0, 1, out=self.units)

    def reinforce(self, selected: NDArray, reward: NDArray) -> None:
        """Move the selected rule toward the feedback (eq. 2)."""
        change = reward - self.units
        change *= REWARD_RATE * reward + self.mu * (1 - reward)
        change *= selected
        self.units += change

    def decay(self) -> None:
        """Move all three units toward the baseline (eq. 1, as in the authors' code)."""
        change = BASELINE - self.units
        change *= self.phi
        self.units += change
