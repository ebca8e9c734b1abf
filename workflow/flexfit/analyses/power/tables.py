"""Simulates the planned study, and counts how often each test finds a difference."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from flexfit.analyses.design import comparisons
from flexfit.analyses.differences import welch
from flexfit.analyses.parameters.contrasts import differences, verdicts
from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.replicates import Replicate, count_fits, fit_record, with_interval
from flexfit.analyses.section import Run
from flexfit.config.models import Sampling
from flexfit.config.simulation import Spread
from flexfit.config.task import TaskDesign
from flexfit.config.validation import Power
from flexfit.inference.cohorts import draw_effects, planned_group, play_group, simulated_share
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import Model
from flexfit.tasks.bandits.task import Task

DESIGN = ["effect", "n_other", "n_reference", "trials"]
GROUPS = ["other", "reference"]
ANY = "(any)"
TESTS = {
    "by_interval": "95% interval",
    "credible": "report's claim",
    "by_t_test": "t test of estimates (invalid)",
}


class Decided(Replicate):
    decisions: pd.DataFrame


def compute(run: Run) -> PowerAnalysis:
    return summarise_power(run.replicates(Decided))


def planned_populations(model: Model, settings: Power, effect: bool) -> list[Power]:
    """The settings with the other group's population, and with the reference group's."""
    if not effect:
        return [settings.model_copy(update={"effect": {}})] * 2
    shifted = {}
    for name, own in settings.population.items():
        given = settings.effect.get(name)
        special = [*own.by_condition, *(given if isinstance(given, dict) else ())]
        means = {c: own.by_condition.get(c, own.mean) + settings.shift(name, c) for c in special}
        shifted[name] = Spread(
            mean=own.mean + settings.shift(name, ""), sd=own.sd, by_condition=means
        )
    return [settings.model_copy(update={"population": shifted}), settings]


def stretched(task: TaskDesign, trials: int) -> TaskDesign:
    """The task at another length. A fixed feedback sequence repeats."""
    misleading = task.misleading_trials
    if misleading is not None:
        misleading = [t for t in range(1, trials + 1) if (t - 1) % task.trials + 1 in misleading]
    reversals = [max(1, round(trial * trials / task.trials)) for trial in task.reversals_after]
    changes = {"trials": trials, "reversals_after": reversals, "misleading_trials": misleading}
    return task.model_copy(update=changes)


def replicate(
    model: Model,
    populations: list[Power],
    sizes: tuple[int, int],
    task: TaskDesign,
    sampling: Sampling,
    rng: np.random.Generator,
) -> Decided:
    """Each contrast of the groups, judged among all that the study's report would make."""
    fits, settings = {}, populations[0]
    for group, plan, size in zip(GROUPS, populations, sizes, strict=True):
        like = planned_group(model, [f"{i:05}" for i in range(size)], plan, task, rng)
        effects = draw_effects(like, plan.population, plan, rng)[0]
        series = play_group(like, Task(like.series, task), effects, rng, simulated_share(model))[0]
        seed = int(rng.integers(2**31))
        fits[group] = fit_hierarchy(replace(like, series=series), sampling, seed)
    groups = pd.DataFrame({"group": GROUPS}, GROUPS)
    conditions = pd.DataFrame(like.series.factors, settings.conditions)
    found = list(differences(fits, partial(comparisons, groups, {"group": GROUPS}, conditions)))
    rows = []
    for each in found:
        name, weights = each.parameter, each.comparison.conditions
        row = {"planted": sum(w * settings.shift(name, level) for level, w in weights.items())}
        if name in model.free:
            columns = [like.levels(name).index(level) for level in weights]
            estimates = (fit.draws(name).mean(axis=0)[:, columns] for fit in fits.values())
            row["by_t_test"] = welch(*(own @ list(weights.values()) for own in estimates)).p < 0.05
        rows.append(row)
    table = verdicts(found).join(pd.DataFrame(rows)).query("kind != 'conditions'")
    table["by_interval"] = table["converged"] & (table["hdi_low"] * table["hdi_high"] > 0)
    labels = ["contrast", "condition"] if settings.conditions else []
    decisions = table[[*labels, "parameter", "planted", "mean", "converged", *TESTS]]
    return Decided(fits=pd.concat(map(fit_record, fits.values())), decisions=decisions)


def summarise_power(found: Decided) -> PowerAnalysis:
    """How often each test finds a difference. An unconverged study finds none, and counts."""
    decisions = found.decisions
    labels = [label for label in ("contrast", "condition", "parameter") if label in decisions]
    # Finding the planted effect with the wrong sign is no detection.
    long = decisions.assign(right_way=decisions["planted"].round(12) * decisions["mean"] >= 0).melt(
        [*DESIGN, "replicate", *labels, "right_way"], list(TESTS), "test", "found"
    )
    long = long.dropna(subset="found")
    long["found"] = long["found"].astype(bool) & long["right_way"]
    claims = long[long["test"] == "credible"].groupby(
        [*DESIGN, "replicate", "test"], as_index=False
    )
    long = pd.concat([long, claims["found"].any().assign(**dict.fromkeys(labels, ANY))])
    rates = long.groupby([*DESIGN, *labels, "test"], sort=False, as_index=False)["found"].agg(
        found="sum", replicates="size"
    )
    rates["test"] = rates["test"].map(TESTS)
    return PowerAnalysis(
        power=with_interval(rates, "found", "replicates", "rate"),
        power_fits=count_fits(found.fits, DESIGN),
    )
