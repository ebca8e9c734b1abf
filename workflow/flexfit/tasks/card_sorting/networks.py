"""The agent's two networks: the deep belief network that sees, and the MLP that speaks."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from flexfit.errors import FlexfitError
from flexfit.tasks.card_sorting import cards

FEATURES = 150
FEATURE_TEMPERATURE = 10
FIRST_EPOCHS = 600
SECOND_ITERATIONS = 500
PIXEL_WEIGHT = 0.01  # 2352 pixels would otherwise outweigh three attributes


@dataclass(frozen=True)
class RBM:
    """A restricted Boltzmann machine's weights (hidden × visible) and biases."""

    weights: NDArray
    visible_bias: NDArray
    hidden_bias: NDArray

    def drive(self, visible: NDArray) -> NDArray:
        """The hidden units' net input."""
        return visible @ self.weights.T + self.hidden_bias

    def down(self, hidden: NDArray) -> NDArray:
        return expit(hidden @ self.weights + self.visible_bias)


@dataclass(frozen=True)
class Networks:
    """The belief network (2352-150-12) as two RBMs, and the verbal MLP (4-10-3)."""

    first: RBM
    second: RBM
    verbal: MLPRegressor

    def perceive(self, images: NDArray) -> NDArray:
        """Image × dimension × attribute: the top layer's activity."""
        features = _features(self.first, images.reshape(len(images), -1))
        return softmax(self.second.drive(features).reshape(-1, 3, 4), axis=2)

    def generate(self, top: NDArray) -> NDArray:
        """The images that the top layer's activity stands for."""
        features = self.second.down(top.reshape(len(top), -1))
        pixels = self.first.down(features.astype(np.float32))
        return pixels.reshape(-1, cards.SIDE, cards.SIDE, 3)

    def cards_read(self) -> int:
        """How many of the 64 cards have all three attributes recognised."""
        read = self.perceive(cards.render()).argmax(axis=2)
        return int((read == cards.attributes(cards.CARDS).T).all(axis=1).sum())


@cache
def train_networks(seed: int) -> Networks:
    """Train both networks from the seed, and make sure that they have learned their tasks."""
    rng = np.random.default_rng(seed)
    pixels = cards.render().reshape(len(cards.CARDS), -1)
    with threadpool_limits(1):  # the order of a parallel sum would change the weights
        first = _train_first(pixels, rng)
        second = _train_second(first, pixels)
        verbal = MLPRegressor(
            hidden_layer_sizes=(10,),
            activation="logistic",
            solver="lbfgs",
            alpha=0,
            tol=1e-6,
            max_iter=5000,
            random_state=rng.integers(2**32),
        )
        heard, said = _utterances()
        networks = Networks(first, second, verbal.fit(heard, said))
    read, slip = networks.cards_read(), abs(verbal.predict(heard) - said).max()
    if read < len(cards.CARDS) or slip > 0.05:
        raise FlexfitError(
            f"The networks trained from seed {seed} read {read} of 64 cards, and the verbal "
            f"network is off by up to {slip:.2f}. Choose another seed."
        )
    return networks


def _features(first: RBM, pixels: NDArray) -> NDArray:
    # At temperature 1 the units saturate, and a square and a circle can get the same features.
    return expit(first.drive(pixels) / FEATURE_TEMPERATURE)


def _train_first(pixels: NDArray, rng: np.random.Generator) -> RBM:
    """One-step contrastive divergence, which scikit-learn's RBM does not offer.

    Centring both layers makes it converge in a few hundred epochs.
    """
    rate = 0.3 / len(pixels)
    weights = rng.normal(0, 0.01, (FEATURES, pixels.shape[1])).astype(np.float32)
    mean = pixels.mean(axis=0)
    visible_bias = logit(mean.clip(0.01, 0.99))
    hidden_bias = np.zeros(FEATURES, dtype=np.float32)
    machine = RBM(weights, visible_bias, hidden_bias)
    for _ in range(FIRST_EPOCHS):
        hidden = expit(machine.drive(pixels))
        echo = machine.down((rng.random(hidden.shape) < hidden).astype(np.float32))
        hidden_echo = expit(machine.drive(echo))
        step = rate * ((hidden - 0.5).T @ (pixels - mean) - (hidden_echo - 0.5).T @ (echo - mean))
        weights += step
        visible_bias += rate * (pixels - echo).sum(axis=0) - 0.5 * step.sum(axis=0)
        hidden_bias += rate * (hidden - hidden_echo).sum(axis=0) - step @ mean
    return machine


def _train_second(first: RBM, pixels: NDArray) -> RBM:
    """Learn with the top layer clamped to the attribute code, in both directions at once.

    Upward, a card's features should switch on its three attributes. Downward, one attribute alone
    should generate its prototype, the mean of the cards that have it. Each direction's gradient is
    the contrast between the clamped layer and its reconstruction.
    """
    features = _features(first, pixels).astype(float)
    code = np.eye(4)[cards.attributes(cards.CARDS).T].reshape(len(pixels), -1)
    prototypes = code.T @ pixels / code.sum(axis=0)[:, None]
    downward = first.weights.astype(float)
    mean = features.mean(axis=0)  # centring the features speeds convergence

    def unpack(flat: NDArray) -> RBM:
        weights, visible_bias, hidden_bias = np.split(flat, [12 * FEATURES, 13 * FEATURES])
        weights = weights.reshape(12, FEATURES)
        return RBM(weights, visible_bias, hidden_bias - weights @ mean)

    def cross_entropy(flat: NDArray) -> tuple[float, NDArray]:
        machine = unpack(flat)
        log_top = log_softmax(machine.drive(features).reshape(-1, 3, 4), axis=2).reshape(code.shape)
        imagined = machine.down(np.eye(12))
        drive = imagined @ downward + first.visible_bias
        loss = PIXEL_WEIGHT * (np.logaddexp(0, drive) - prototypes * drive).sum()
        up = np.exp(log_top) - code
        down = PIXEL_WEIGHT * (expit(drive) - prototypes) @ downward.T * imagined * (1 - imagined)
        gradient = (up.T @ (features - mean) + down).ravel(), down.sum(axis=0), up.sum(axis=0)
        return loss - (code * log_top).sum(), np.concatenate(gradient)

    start, limit = np.zeros(13 * FEATURES + 12), {"maxiter": SECOND_ITERATIONS}
    return unpack(minimize(cross_entropy, start, jac=True, method="L-BFGS-B", options=limit).x)


def _utterances() -> tuple[NDArray, NDArray]:
    """The six inputs (selected rule, feedback) and what the verbal network should say to each."""
    selected = np.tile(np.eye(3), (2, 1))
    reward = np.repeat([[0], [1]], 3, axis=0)
    return np.hstack([selected, reward]), selected * (2 * reward - 1)
