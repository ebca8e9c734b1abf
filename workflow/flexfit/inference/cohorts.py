"""Draws a whole cohort from described populations."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, owens_t

from flexfit.config.simulation import Score, SimulatedGroup, Simulation, Spread
from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.inference.hierarchy import natural
from flexfit.models.cards import Model, load_models
from flexfit.models.free_play import play
from flexfit.tasks.bandits.measures import units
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
    table = [
        [
            probit_scale(name, s.by_condition.get(condition, s.mean), s.sd, model.free[name].range)
            for name, s in ((name, spreads[name]) for name in model.free)
        ]
        for condition in conditions
    ]
    return np.moveaxis(np.array(table), -1, 0)


def simulated_share(model: Model) -> float:
    """Of runs that are guesses: the model's fixed share, or else the mean of its prior."""
    share = model.guess_share
    return share.fixed or share.prior[0] / sum(share.prior) if share else 0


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
    """The tables as a lab would save them: options 1 and 2, and outcomes 1 and 0."""
    trials = tables["trials"]
    keys = ["participant", "condition"] if trials["condition"].any() else ["participant"]
    coded = trials[[*keys, "trial"]].assign(
        choice=2 - trials["choice"],
        outcome=(trials["outcome"] + 1) / 2,
        correct_option=2 - trials["correct_option"],
    )
    truth = tables["parameters"].set_index(keys).drop(columns="condition", errors="ignore")
    return tables | {"trials": coded, "parameters": truth.round(4).reset_index()}


def _simulate_group(
    design: Simulation, group: SimulatedGroup, first: int, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    (model,) = load_models([group.model]).values()
    conditions = design.conditions or [""]
    mu, sigma = population_of(model, group.parameters, conditions)
    stable = rng.standard_normal((group.size, len(model.free)))
    varying = rng.standard_normal((group.size, *mu.shape))
    shared = design.condition_correlation if design.conditions else 1
    values = natural(
        model, mu + sigma * (shared**0.5 * stable[:, None] + (1 - shared) ** 0.5 * varying)
    )
    values, names = values.reshape(-1, 1, len(model.parameters)), list(model.parameters)
    if share := simulated_share(model):
        values = np.dstack([values, rng.random((len(values), 1)) < share])
        names.append("guessed")

    ids = [f"sim{number:04}" for number in range(first, first + group.size)]
    label = "/".join(group.labels.values()) or "all"
    people = pd.DataFrame({"participant": ids, **group.labels})
    for column, levels in group.categories.items():
        chances = np.array(list(levels.values()))
        people[column] = rng.choice(list(levels), group.size, p=chances / chances.sum())
    traits = dict(zip(model.free, stable.T, strict=True))
    for column, score in group.scores.items():
        people[column] = _draw_score(score, group.size, traits, rng)
    task = Task(Trials.planned(ids, conditions), design.task)
    played = play(model, task.schedule(), values, rng).first_set()
    runs = units(played).reset_index(drop=True)
    tables = {
        "trials": _tidy(played, runs.assign(group=label, run="")),
        "participants": people,
        "parameters": runs.assign(
            model=model.name, **dict(zip(names, values[:, 0].T, strict=True))
        ),
    }
    if design.conditions:
        people["order"] = [">".join(rng.permutation(conditions)) for _ in ids]
    if design.ratings:
        tables["ratings"] = pd.concat(
            pd.DataFrame({"participant": ids, "condition": condition}).assign(
                rating=_draw_score(score, group.size, traits, rng)
            )
            for condition, score in design.ratings.items()
        )
    return tables


def _tidy(trials: Trials, runs: pd.DataFrame) -> pd.DataFrame:
    """As the reader would give them, with each series' labels from `runs`."""
    return runs.iloc[trials.trial_series].assign(
        series=trials.trial_series,
        position=trials.position,
        trial=trials.position + 1,
        choice=np.where(trials.choice, 2.0 - trials.choice, np.nan),
        outcome=np.where(trials.choice, trials.outcome, np.nan),
        correct_option=np.where(trials.correct, 2.0 - trials.correct, np.nan),
    )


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
