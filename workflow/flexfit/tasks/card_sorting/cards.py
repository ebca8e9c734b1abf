"""The 64 cards. A card is a number whose three base-4 digits are its attributes."""

import numpy as np
from numpy.typing import NDArray

ATTRIBUTES = {
    "colour": ("red", "green", "blue", "yellow"),
    "form": ("square", "circle", "triangle", "bar"),
    "size": ("large", "medium-large", "medium-small", "small"),
}
RULES = tuple(ATTRIBUTES)
CARDS = np.arange(64, dtype=np.uint8)
# Target k has attribute k on every dimension, so a card's attributes are the piles it matches.
TARGETS = CARDS[::21]
SIDE = 28  # pixels

_DIGIT_SHIFTS = np.array([[0], [2], [4]], dtype=np.uint8)
_RGB = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]])
_AREAS = (320, 240, 160, 80)  # pixels; the largest triangle and bar just fit
_SUBPIXELS = 8


def attributes(cards: NDArray) -> NDArray:
    """Dimension × card: each card's attribute, from 0 to 3."""
    return (cards >> _DIGIT_SHIFTS) & 3


def shuffle(sessions: int, rng: np.random.Generator) -> NDArray:
    """Position × session: a shuffled deck for each session."""
    # Sorting random keys that carry the card in their low bits is faster than `rng.permuted`.
    keys = rng.integers(2**32, size=(sessions, len(CARDS)), dtype=np.uint32)
    keys <<= 6
    keys |= CARDS
    keys.sort(axis=1)
    return np.ascontiguousarray(keys.astype(np.uint8).T) & 63


def render() -> NDArray:
    """Card × row × column × RGB: every card on black, with values from 0 to 1."""
    images = [
        _shape(form, _AREAS[size])[..., None] * _RGB[colour]
        for colour, form, size in attributes(CARDS).T
    ]
    return np.array(images, dtype=np.float32)


def _shape(form: int, area: float) -> NDArray:
    axis = (np.arange(SIDE * _SUBPIXELS) + 0.5) / _SUBPIXELS - SIDE / 2
    x, y = np.meshgrid(axis, axis)
    match ATTRIBUTES["form"][form]:
        case "square":
            inside = np.maximum(abs(x), abs(y)) < np.sqrt(area) / 2
        case "circle":
            inside = x**2 + y**2 < area / np.pi
        case "triangle":
            half_height = np.sqrt(area * np.sqrt(3)) / 2
            inside = (y < half_height) & (np.sqrt(3) * abs(x) < y + half_height)
        case _:
            inside = np.maximum(abs(x) / 2.4, abs(y)) < np.sqrt(area / 2.4) / 2
    return inside.reshape(SIDE, _SUBPIXELS, SIDE, _SUBPIXELS).mean(axis=(1, 3))
