"""Runs a model's rule forward for given parameters, through its Stan play program.

`values` always holds parameter sets on their natural scale: (series, set, parameter).
"""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from flexfit.errors import FlexfitError
from flexfit.models.cards import Model
from flexfit.models.compiler import executable
from flexfit.models.series import Series

BITS_PER_WORD = 24
NUMBERS_PER_CALL = 1_000_000  # bounds the memory of one run of the program


@dataclass(frozen=True)
class Schedule:
    """What produces feedback in free play; stan/play/task_data.stan explains each field."""

    length: NDArray
    answered: NDArray
    target_is_correct: NDArray
    target_win_chance: NDArray
    other_win_chance: NDArray
    chance_target_is_a: float = 1
    target_is_first_choice: bool = False
    reversal_limit: int = 0
    criterion_streak: int = 0
    criterion_block: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Regressors:
    """Over sets, as (regressor, trial); and over trials, as (regressor, series, set)."""

    mean: NDArray
    sd: NDArray
    total: NDArray


@dataclass(frozen=True)
class Played:
    """Booleans as (set, trial)."""

    chose_a: NDArray
    answered: NDArray
    won: NDArray
    a_was_correct: NDArray


def log_likelihood(model: Model, series: Series, values: NDArray) -> NDArray:
    """Of each series' real choices, as (series, set)."""
    outputs = _run(model, series.length, _real(series), values)
    return np.concatenate([output["score"] for output in outputs])


def predict(model: Model, series: Series, values: NDArray, seed: int) -> NDArray:
    """Whether A is drawn on each trial, given the real history before it, as (set, trial)."""
    outputs = _run(model, series.length, _real(series), values, seed, keeps_trials=1)
    return np.concatenate([output["trials"][0] for output in outputs], axis=1)


def regressors(model: Model, series: Series, values: NDArray) -> Regressors:
    count = len(model.regressor_names)
    outputs = list(_run(model, series.length, _real(series), values, n_regressors=count))
    return Regressors(
        *(
            np.concatenate([out[name] for out in outputs], axis=1)
            for name in ("mean", "sd", "total")
        )
    )


def play(model: Model, schedule: Schedule, values: NDArray, seed: int) -> Played:
    """Let the model make its own choices and history."""
    steps, task = _task(schedule)
    outputs = _run(model, schedule.length, steps, values, seed, keeps_trials=1, **task)
    return Played(*np.concatenate([output["trials"] for output in outputs], axis=2))


def expected_accuracy(
    model: Model, schedule: Schedule, values: NDArray, repetitions: int, seed: int
) -> NDArray:
    """The mean chance of a correct choice in free play, as (series, set)."""
    steps, task = _task(schedule)
    outputs = _run(model, schedule.length, steps, values, seed, n_repetitions=repetitions, **task)
    return np.concatenate([output["score"] for output in outputs])


def stan_json(data: dict[str, Any]) -> bytes:
    """Data in the form that CmdStan reads, many times faster than the standard library."""
    return orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ascontiguousarray)


def _real(series: Series) -> dict[str, NDArray]:
    return {"real_choice": series.choice, "real_outcome": series.outcome}


def _task(schedule: Schedule) -> tuple[dict[str, NDArray], dict[str, Any]]:
    per_trial = ("target_is_correct", "target_win_chance", "other_win_chance")
    steps = {name: getattr(schedule, name) for name in per_trial}
    steps["real_choice"] = steps["real_outcome"] = schedule.answered.astype(np.int8)
    return steps, {
        "plays_freely": 1,
        "chance_target_is_a": schedule.chance_target_is_a,
        "target_is_first_choice": int(schedule.target_is_first_choice),
        "reversal_limit": schedule.reversal_limit,
        "criterion_streak": schedule.criterion_streak,
        "criterion_block": schedule.criterion_block,
    }


_REPLAY: dict[str, Any] = {
    "plays_freely": 0,
    "keeps_trials": 0,
    "n_regressors": 0,
    "n_repetitions": 1,
    "chance_target_is_a": 1,
    "target_is_first_choice": 0,
    "reversal_limit": 0,
    "criterion_streak": 0,
    "criterion_block": [0, 0],
}


def _run(
    model: Model,
    length: NDArray,
    steps: dict[str, NDArray],
    values: NDArray,
    seed: int = 0,
    **settings: Any,
) -> Iterator[dict[str, NDArray]]:
    """Play the series in as few calls as memory allows, and yield each call's output."""
    settings = _REPLAY | settings
    _, n_sets, n_parameters = values.shape
    n_planes = settings["keeps_trials"] * (4 if settings["plays_freely"] else 1)
    numbers = n_sets * (n_parameters + 1 + n_planes * length / BITS_PER_WORD)
    numbers += 2 * length + settings["n_regressors"] * (2 * length + n_sets)
    call_of_series = np.cumsum(numbers) // NUMBERS_PER_CALL
    edges = np.concatenate([[0], np.cumsum(length)])
    rng = np.random.default_rng(seed)
    for call in np.unique(call_of_series):
        batches = np.flatnonzero(call_of_series == call)
        first, last = edges[batches[0]], edges[batches[-1] + 1]
        data = {
            "n_lanes": n_sets,
            "n_batches": len(batches),
            "n_parameters": n_parameters,
            "batch_parameters": values[batches],
            "batch_length": length[batches],
            "n_steps": last - first,
            **{name: per_trial[first:last] for name, per_trial in steps.items()},
            **settings,
        }
        row = _call(model, data, int(rng.integers(2**31)))
        yield _unpack(row, length[batches], n_sets, n_planes, settings["n_regressors"])


def _call(model: Model, data: dict[str, Any], seed: int) -> NDArray:
    # Not through cmdstanpy, which would spend longer on the header than the program on playing.
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data.json").write_bytes(stan_json(data))
        arguments = (
            "sample algorithm=fixed_param num_samples=1 num_warmup=0 adapt engaged=0 "
            f"data file=data.json random seed={seed} output file=output.csv sig_figs=9"
        )
        command = [str(executable(model, "play")), *arguments.split()]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if done.returncode or "Exception" in done.stdout + done.stderr:
            reason = "\n".join((done.stderr or done.stdout).strip().splitlines()[-3:])
            raise FlexfitError(f"The model {model.name!r} ({model.rule}) failed to run. {reason}")
        with Path(scratch, "output.csv").open() as output:
            lines = [line for line in output if not line.startswith("#")]
    if len(lines) != 2 or not lines[1].endswith("\n"):
        raise FlexfitError(f"Stan's output was cut short. Is {tempfile.gettempdir()} full?")
    return np.fromstring(lines[1], sep=",")[2:]  # after lp__ and accept_stat__


def _unpack(
    row: NDArray, length: NDArray, n_sets: int, n_planes: int, n_regressors: int
) -> dict[str, NDArray]:
    n_words = -(-length // BITS_PER_WORD)
    shapes = {
        "score": (n_sets, len(length)),
        "trials": (n_planes, n_sets, n_words.sum()),
        "mean": (n_regressors, length.sum()),
        "sd": (n_regressors, length.sum()),
        "total": (n_regressors, n_sets, len(length)),
    }
    parts = np.split(row, np.cumsum([np.prod(shape) for shape in shapes.values()])[:-1])
    # Stan writes the first index fastest.
    output = {
        name: part.reshape(shapes[name], order="F")
        for name, part in zip(shapes, parts, strict=True)
    }
    if n_planes:
        position = np.arange(length.sum()) - np.repeat(np.cumsum(length) - length, length)
        word = np.repeat(np.cumsum(n_words) - n_words, length) + position // BITS_PER_WORD
        bit = (1 << position % BITS_PER_WORD).astype(np.int32)
        output["trials"] = output["trials"].astype(np.int32, order="C")[..., word] & bit > 0
    return output | {"score": output["score"].T, "total": output["total"].swapaxes(1, 2)}
