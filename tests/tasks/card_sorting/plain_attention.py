"""Bishara et al.'s attention model in plain Python, and simulated people who follow it."""

import itertools

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

DIMENSIONS = ["colour", "form", "size"]
HIGHEST = np.array([1, 1, 5])  # of r, p and d


def chances(attention, card, d):
    """Of each pile. A card is the pile, from 1, that it matches on each dimension."""
    pull = [
        0.9998 * sum(a**d for a, match in zip(attention, card, strict=True) if match == pile) + 1e-4
        for pile in (1, 2, 3, 4)
    ]
    return [each / sum(pull) for each in pull]


def shifted(attention, card, pile, right, r, p):
    signal = [a * ((match == pile) == right) for a, match in zip(attention, card, strict=True)]
    return [
        0.9998 * (a + (r if right else p) * (s / sum(signal) - a)) + 1e-4
        for a, s in zip(attention, signal, strict=True)
    ]


def session(parameters, deck, rng, order=(0, 1, 2) * 2, cards=128):
    """For each card: its three piles, the pile chosen, the feedback and the choice's chance."""
    r, p, d = parameters
    attention, rows, categories, run = [1 / 3] * 3, [], 0, 0
    while len(rows) < cards and categories < len(order):
        card = deck[len(rows) % len(deck)]
        odds = chances(attention, card, d)
        pile = 1 + int(np.searchsorted(np.cumsum(odds)[:3], rng.random()))
        right = card[order[categories]] == pile
        rows.append([*card, pile, int(right), odds[pile - 1]])
        attention = shifted(attention, card, pile, right, r, p)
        run = (run + 1) * right
        if run == 10:
            categories, run = categories + 1, 0
    return pd.DataFrame(rows, columns=[*DIMENSIONS, "choice", "correct", "chance"])


def shuffled(rng):
    return rng.permutation(list(itertools.product((1, 2, 3, 4), repeat=3))).tolist()


def people(count, centre, rng, deck=None, spread=0.3, **test):
    """Their trials, with each one's r, p and d. `spread` is their SD on the probit scale."""
    deck = deck or shuffled(rng)
    values = HIGHEST * ndtr(rng.normal(ndtri(centre / HIGHEST), spread, (count, 3)))
    return pd.concat(
        session(own, deck, rng, **test).assign(participant=f"{i:03}", r=own[0], p=own[1], d=own[2])
        for i, own in enumerate(values)
    ).reset_index(drop=True)
