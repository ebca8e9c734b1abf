"""Finds participants whose trials are a copy of another's, or of their own."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.data.trials import option_count, recoded


def duplicate_participants(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    options = option_count(trials)
    codes = (2 * (recoded(trials["choice"], options) - 1) + trials["won"]).to_numpy(dtype=np.int8)
    times = trials["rt"].fillna(0).to_numpy()
    starts = np.flatnonzero(np.diff(trials["series"], prepend=-1))
    owners = (trials["participant"].iloc[starts].astype(str)).tolist()
    files = dict(zip(owners, trials["file"].iloc[starts], strict=True))
    # Chance may pair any two series, and should do so in under one cohort in a thousand.
    enough_bits = 2 * np.log2(len(starts)) + 10
    first_seen: dict[bytes, int] = {}
    surprise: dict[bytes, float] = {}
    shared: dict[tuple[str, str], float] = {}
    parts = list(zip(np.split(codes, starts[1:]), np.split(times, starts[1:]), strict=True))
    for number, (part, rts) in enumerate(parts):
        half = len(part) // 2
        # The same times to begin with expose even a copy that was cut short.
        if len(np.unique(rts[:20])) > 10:
            twin = first_seen.setdefault(part[:20].tobytes() + rts[:20].tobytes(), number)
            if twin != number:
                shared[owners[twin], owners[number]] = np.inf
        doubled = half > 0 and np.array_equal(part[:half], part[half:])
        key = part[: half if doubled else None].tobytes()
        original = first_seen.setdefault(key, number)
        if original == number and not doubled:
            continue
        if key not in surprise:
            surprise[key] = _bits(np.frombuffer(key, dtype=np.int8), options)
        bits = surprise[key]
        twin_rts = parts[original][1] if original != number else np.roll(rts, half)
        if len(np.unique(rts)) > 10 and len(np.unique(twin_rts)) > 10:
            bits = np.inf if np.array_equal(rts, twin_rts) else bits
        pair = (owners[original], owners[number])
        shared[pair] = shared.get(pair, 0) + bits
    for (first, second), bits in shared.items():
        if bits > enough_bits and first == second:
            yield f"Participant {first!r} ({files[first]}) has the same trials twice. Keep one set."
        elif bits > enough_bits:
            yield (
                f"Participants {first!r} ({files[first]}) and {second!r} ({files[second]}) have "
                "the same choices and outcomes, beyond chance. List the copy in data.exclude."
            )


def _bits(codes: np.ndarray, options: int) -> float:
    """How much of a series of choices a habit cannot explain.

    Two people who always stay, alternate or shift after two losses will match on a fixed
    schedule. So only the entropy of staying counts, given the last outcomes and the last stay.
    Learners who hardly ever explore will match too, so for them nothing counts.
    """
    stayed, won = (np.diff(codes // 2) == 0).astype(int), codes % 2
    rates = np.linspace(0.1, 1, 46)
    values, departures = np.zeros((options, len(rates))), np.zeros_like(rates)
    for choice, payoff in zip(codes // 2, 2 * won - 1, strict=True):
        departures += values[choice] < values.max(axis=0) - 0.2
        values += rates * (
            np.where(np.arange(options) == choice, payoff, -payoff)[:, None] - values
        )
    if departures.min() <= 1:
        return 0.0
    context = 4 * won[1:-1] + 2 * won[:-2] + stayed[:-1]
    counts = np.zeros((8, 2))
    np.add.at(counts, (context, stayed[1:]), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return float(-(counts * np.log2(np.where(counts > 0, shares, 1))).sum())
