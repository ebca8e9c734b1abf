"""Draws a whole cohort from described populations."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, owens_t

from flexfit.config.models import ParameterSettings
from flexfit.config.simulation import Runs, Score, SimulatedGroup, Simulation, Spread
from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials, recoded
from flexfit.errors import FlexfitError
from flexfit.inference.hierarchy import Hierarchy, natural, series_values
from flexfit.models.cards import Model, load_models, vary
from flexfit.models.free_play import play
from flexfit.tasks.bandits.task import Task


def probit_scale(name: str, mean: float, sd: float, limits: tuple[float, float]) -> NDArray:
    """The mu and sigma that give a population this mean and SD on the natural scale."""
    low, high = limits
    if not (low < mean < high and sd**2 < 0.98 * (mean - low) * (high - mean)):
        raise FlexfitError(
            f"No population within {name}'s range ({low:g} to {high:g}) has mean {mean:g} and SD "
            f"{sd:g}. Move the mean away from the bounds, or lower the SD."
        )
    centre = ndtri((mean - low) / (high - low))

    def excess_variance(sigma: float) -> float:
        square = ndtr(centre) - 2 * owens_t(centre, 1 / np.sqrt(1 + 2 * sigma**2))
        return float(square - ndtr(centre) ** 2 - (sd / (high - low)) ** 2)

    sigma = brentq(excess_variance, 0, 1e4)
    return np.array([centre * np.hypot(1, sigma), sigma])


def population_of(model: Model, spreads: dict[str, Spread], conditions: list[str]) -> NDArray:
    """Mu and sigma, as (2, condition, free parameter)."""
    if set(spreads) != set(model.free):
        raise FlexfitError(
            f"Give a mean and SD for just these parameters: {', '.join(model.free)}."
        )
    for name, spread in spreads.items():
        if unknown := spread.by_condition.keys() - set(conditions):
            raise FlexfitError(f"{name} has a mean for {min(unknown)!r}, which conditions lacks.")
        if spread.by_condition and model.free[name].by == []:
            raise FlexfitError(f"{name} has `by: []`, so it cannot differ between conditions.")
    table = [
        [
            probit_scale(name, s.by_condition.get(condition, s.mean), s.sd, model.free[name].range)
            for name, s in ((name, spreads[name]) for name in model.free)
        ]
        for condition in conditions or [""]
    ]
    return np.moveaxis(np.array(table), -1, 0)


def simulated_share(model: Model) -> float:
    """Of runs that are guesses: the model's fixed share, or else the mean of its prior."""
    share = model.guess_share
    return share.fixed or share.prior[0] / sum(share.prior) if share else 0


def planned_group(
    model: Model, people: list[str], runs: Runs, task: TaskDesign, rng: np.random.Generator
) -> Hierarchy:
    """With trials that nobody has answered yet, and the inputs that the model needs.

    The conditions are one factor, by which a parameter varies unless its `by` is empty.
    """
    if lacking := set(model.needs) - {*runs.inputs, "paid", "side"}:
        raise FlexfitError(
            f"{model.name} reads the input {min(lacking)!r}. Give its lowest and highest value, as "
            f"in `inputs: {{{min(lacking)}: [0, 1]}}`."
        )
    trials = Trials.planned(people, runs.conditions or [""], model.options)
    starts = np.flatnonzero(trials.condition == 0 if runs.carry_over else trials.length)
    blank = np.zeros(len(starts) * task.trials, np.int8)
    shape = (len(blank), model.options)
    inputs = {name: rng.uniform(*ends, shape).round(4) for name, ends in runs.inputs.items()}
    if "side" in model.needs:
        inputs["side"] = 1.0 + rng.random(shape).argsort()
    if "paid" in model.needs:
        inputs["paid"] = np.zeros(shape)
    block = np.arange(len(blank)) % task.trials * len(runs.conditions) // task.trials
    trials = replace(
        trials.of_series(starts),
        length=np.full(len(starts), task.trials),
        choice=blank,
        outcome=blank,
        correct=blank,
        inputs=inputs,
        block=block if runs.carry_over else None,
    )
    varying = {name: ParameterSettings(by=None) for name, p in model.parameters.items() if p.by}
    return Hierarchy(vary(model, varying), trials, np.zeros((len(people), 0)))


def draw_effects(
    like: Hierarchy, spreads: dict[str, Spread], runs: Runs, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """As (participant, effect); and the z scores that a person's conditions have in common."""
    mu, sigma = population_of(like.model, spreads, runs.conditions)
    stable = rng.standard_normal((like.n_people, len(like.cells)))
    varying = rng.standard_normal((like.n_people, *mu.shape))
    shared = np.where(np.ptp(like.cells, axis=1), runs.condition_correlation, 1)
    effects = mu + sigma * (shared**0.5 * stable[:, None] + (1 - shared) ** 0.5 * varying)
    return effects[:, like.condition_of, like.parameter_of], stable


def play_group(
    like: Hierarchy, task: Task, effects: NDArray, rng: np.random.Generator, guess_share: float
) -> tuple[Trials, NDArray | None]:
    """The choices of people with these effects, and which of their series are guesses."""
    guesses = rng.random((len(like.series.length), 1)) < guess_share if guess_share else None
    values = series_values(like.model, like.series, effects[:, None], guesses)
    return play(like.model, task.schedule(like.series), values, rng).first_set(), guesses


def simulate_cohort(design: Simulation) -> dict[str, pd.DataFrame]:
    """Tidy `trials`, `participants` and the true `parameters`; and `ratings` if described."""
    streams = np.random.default_rng(design.seed).spawn(len(design.groups))
    firsts = np.cumsum([1, *(group.size for group in design.groups)])
    groups = [
        _simulate_group(design, group, first, rng)
        for group, first, rng in zip(design.groups, firsts, streams, strict=False)
    ]
    tables = {name: pd.concat([g[name] for g in groups], ignore_index=True) for name in groups[0]}
    trials = tables["trials"]
    return tables | {"trials": trials.assign(series=(trials["position"] == 0).cumsum() - 1)}


def as_files(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables as a lab would save them: options from 1, and outcomes 1 and 0."""
    trials = tables["trials"]
    keys = ["participant", "condition"] if trials["condition"].any() else ["participant"]
    options = trials["options"].iloc[0] if "options" in trials else 2
    coded = trials[[*keys, "trial"]].assign(
        choice=recoded(trials["choice"], options),
        outcome=(trials["outcome"] + 1) / 2,
        correct_option=recoded(trials["correct_option"], options),
    )
    if not (paid := trials.filter(regex=r"^input\.paid\.")).empty:
        coded["rewarded_option"] = 1 + paid.to_numpy().argmax(axis=1)
    for column in trials.filter(regex=r"^input\.").columns.drop(paid.columns):
        coded[column.removeprefix("input.").replace(".", "_")] = trials[column]
    truth = tables["parameters"].set_index(keys).drop(columns="condition", errors="ignore")
    return tables | {"trials": coded, "parameters": truth.round(4).reset_index()}


def _simulate_group(
    design: Simulation, group: SimulatedGroup, first: int, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    (model,) = load_models([group.model], design.task.options or 2).values()
    ids = [f"sim{number:04}" for number in range(first, first + group.size)]
    like = planned_group(model, ids, design, design.task, rng)
    effects, stable = draw_effects(like, group.parameters, design, rng)
    label = "/".join(group.labels.values()) or "all"
    people = pd.DataFrame({"participant": ids, **group.labels})
    for column, levels in group.categories.items():
        chances = np.array(list(levels.values()))
        people[column] = rng.choice(list(levels), group.size, p=chances / chances.sum())
    traits = dict(zip(model.free, stable.T, strict=True))
    for column, score in group.scores.items():
        people[column] = _draw_score(score, group.size, traits, rng)
    task, conditions = Task(like.series, design.task), like.series.conditions
    played, guesses = play_group(like, task, effects, rng, simulated_share(model))
    cells = pd.MultiIndex.from_product([ids, conditions], names=["participant", "condition"])
    values = natural(model, effects[:, like.cells.T]).reshape(len(cells), -1).T
    truth = cells.to_frame(index=False).assign(
        model=model.name, **dict(zip(model.parameters, values, strict=True))
    )
    if guesses is not None:
        truth["guessed"] = guesses.repeat(len(truth) // len(guesses)).astype(float)
    tables = {"trials": _tidy(played, label), "participants": people, "parameters": truth}
    if design.conditions and not design.carry_over:
        people["order"] = [">".join(rng.permutation(conditions)) for _ in ids]
    if design.ratings:
        tables["ratings"] = pd.concat(
            pd.DataFrame({"participant": ids, "condition": condition}).assign(
                rating=_draw_score(score, group.size, traits, rng)
            )
            for condition, score in design.ratings.items()
        )
    return tables


def _tidy(trials: Trials, group: str) -> pd.DataFrame:
    """As the reader would give them."""
    labels = {
        "participant": pd.Index(trials.participants)[trials.participant[trials.trial_series]],
        "condition": pd.Index(trials.conditions)[trials.trial_condition],
        "group": group,
        "run": "",
        "series": trials.trial_series,
        "position": trials.position,
        "trial": trials.position + 1,
    }
    return pd.DataFrame(labels).join(trials.to_frame())


def _draw_score(
    score: Score, size: int, traits: dict[str, NDArray], rng: np.random.Generator
) -> NDArray:
    unexplained = 1 - sum(r**2 for r in score.correlates.values())
    if unexplained < 0 or not score.correlates.keys() <= traits.keys():
        raise FlexfitError(
            f"correlates must name some of {', '.join(traits)}, with r² summing to 1 or less."
        )
    z = unexplained**0.5 * rng.standard_normal(size)
    z += sum(r * traits[name] for name, r in score.correlates.items())
    values = np.clip(score.mean + score.sd * z, score.min, score.max).round(score.digits)
    return np.where(rng.random(size) < score.missing, np.nan, values)
