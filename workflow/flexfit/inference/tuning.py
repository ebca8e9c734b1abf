"""Corrects the pilot's scales from the chains' first steps.

The pilot measures curvature at one point, and misjudges long, flat ridges. The scale that suits a
sampler best lies midway between the posterior's spread and the inverse of its gradient's, which
a few steps measure well (Seyboldt et al., the nutpie sampler).
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.pilot import Pilot


def tune(pilot: Pilot, positions: NDArray, gradients: NDArray) -> tuple[Pilot, NDArray]:
    """A better pilot, and each chain's last position in its variables.

    Both arrays are (chain, step, variable), with the population's variables first.
    """
    size = len(pilot.mode)
    # Within chains, since they may have settled on opposite signs of a sigma.
    moves = np.concatenate(positions - positions.mean(axis=1, keepdims=True))
    slopes = np.concatenate(gradients)

    spread, stiffness = (_covariance(steps[:, :size]) for steps in (moves, slopes))
    root, inverse_root = _power(stiffness, 0.5), _power(stiffness, -0.5)
    factor = _power(inverse_root @ _power(root @ spread @ root, 0.5) @ inverse_root, 0.5)

    # The pilot's own variances count as one step, in case no chain has moved.
    old = pilot.variance.ravel("F")
    squares = [np.square(steps[:, size:]).sum(axis=0) for steps in (moves, slopes)]
    variance = np.sqrt((squares[0] + old) / (squares[1] + 1 / old))

    last = positions[:, -1].copy()
    last[:, :size] = np.linalg.solve(factor, last[:, :size].T).T
    variance = variance.reshape(pilot.variance.shape, order="F")
    return replace(pilot, factor=pilot.factor @ factor, variance=variance), last


def _covariance(steps: NDArray) -> NDArray:
    """Drawn toward the identity, the more so the more variables there are."""
    count, size = steps.shape
    return (steps.T @ steps + size * np.eye(size)) / (count + size)


def _power(symmetric: NDArray, exponent: float) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * values**exponent @ vectors.T
