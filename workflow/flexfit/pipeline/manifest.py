"""Names each job of a study by a digest of everything that its result depends on."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from flexfit.config.models import ParameterSettings
from flexfit.config.study import MAIN
from flexfit.files import digest
from flexfit.locations import bundled
from flexfit.models.cards import Model
from flexfit.models.programs import Program, sources
from flexfit.pipeline.inputs import code_digest, content_digest
from flexfit.study.loading import Study

FITTING = ("inference", "models")
PREDICTING = (*FITTING, "prediction", "behaviour", "simulation", "summaries.py")
VALIDATING = (
    *PREDICTING,
    "validation",
    "contrasts",
    "design.py",
    "statistics/differences.py",
    "study/inference.py",
    "pipeline/experiments.py",
)
BATCH_SECONDS, MOST_IN_BATCH = 120, 25


def _program(model: Model, program: Program) -> str:
    return f"{program}-{digest(sources(model, program))}"


def _mathematics(model: Model) -> tuple:
    """All of a model that affects its posterior, and none of its labels."""
    settings = set(ParameterSettings.model_fields)
    parameters = {name: p.model_dump(include=settings) for name, p in model.parameters.items()}
    return _program(model, "fit"), parameters, {n: d.formula for n, d in model.derived.items()}


def _table_digest(table: pd.DataFrame) -> str:
    # `series` counts through the whole cohort, so it changes when another group does.
    return digest(
        pd.util.hash_pandas_object(table.drop(columns="series"), index=False).to_numpy().tobytes()
    )


def manifest(study: Study) -> dict[str, Any]:
    """Plain data for the Snakefile, and for each job to find its part of the study."""
    config = study.config
    jobs: dict[str, Any] = {
        name: {} for name in ("fits", "predictions", "optima", "batches", "validations")
    }
    replaying = content_digest(sorted(bundled("stan/play").iterdir()))
    jobs |= {
        "cells": [],
        "card_sorting": [],
        "score_code": digest(code_digest("scoring"), replaying),
    }
    jobs["programs"] = {
        _program(model, program): name
        for name, model in study.models.items()
        for program in ("fit", "play")
    }
    jobs["checked_tables"] = (
        ["behaviour.csv", "exclusions.csv", "participant_notes.csv"] if study.analyses else []
    )
    if sorting := config.card_sorting:
        jobs["checked_tables"] = ["group_indices.csv", "exclusions.csv"]
        code = code_digest("card_sorting")
        jobs["card_sorting"] = [
            f"networks-{digest(config.seed, code)}.pickle",
            f"sessions-{digest(sorting.procedure, sorting.simulations, config.seed, code)}.pickle",
        ]

    code = code_digest(*FITTING)
    for name, analysis in study.analyses.items():
        for group, model in product(analysis.sizes.index, analysis.models):
            hierarchy = analysis.hierarchy(group, model)
            data = (
                hierarchy.series.digest(),
                hierarchy.covariates.tobytes(),
                hierarchy.covariate_names,
            )
            key = digest(*data, _mathematics(hierarchy.model), config.sampling, config.seed, code)
            jobs["cells"].append([name, group, model, key])
            jobs["fits"].setdefault(
                key,
                {
                    "cell": [name, group, model],
                    "label": f"{model} · {group}" + ("" if name == MAIN else f" ({name})"),
                    "programs": [
                        _program(hierarchy.model, "fit"),
                        _program(hierarchy.model, "play"),
                    ],
                    "trials": len(hierarchy.series.choice),
                    "effects": len(hierarchy.series.participants) * hierarchy.n_effects,
                },
            )
    if study.analyses:
        _add_predictions(study, jobs)
    _add_validations(study, jobs)
    return jobs


def count_fits(jobs: dict[str, Any]) -> str:
    further = [f"{target} {v['fits']:,}" for target, v in jobs["validations"].items() if v["fits"]]
    return f"Fits: {len(jobs['fits']):,}; further targets would add: {', '.join(further) or 'none'}"


def main_fits(jobs: dict[str, Any]) -> dict[tuple[str, str], str]:
    return {(group, model): key for name, group, model, key in jobs["cells"] if name == MAIN}


def _add_predictions(study: Study, jobs: dict[str, Any]) -> None:
    config, code = study.config, code_digest(*PREDICTING)
    trials = {group: _table_digest(study.main.trials(group)) for group in study.main.sizes.index}
    for (group, model), key in main_fits(jobs).items():
        play = _program(study.models[model], "play"), study.models[model].regressor_names
        version = digest(trials[group], group, model, config.task, play, code)
        jobs["predictions"][f"{key}-{version}"] = [group, model]
    for name, card in study.models.items():
        if config.optimal_parameters and set(card.optimise) & set(card.free):
            fits = {group: key for (group, m), key in main_fits(jobs).items() if m == name}
            key = digest(
                fits, trials, config.task, name, card.optimise, _program(card, "play"), code
            )
            jobs["optima"][key] = {"model": name, "fits": fits}


@dataclass(frozen=True)
class _Experiment:
    """Replicates of one simulation."""

    labels: dict[str, Any]
    depends_on: tuple
    replicates: int
    models: list[str]  # each fit of a replicate
    people: int
    trials: int  # in each fit
    sources: tuple[str, ...] = ()  # the fit that it simulates from, if any


def _experiments(study: Study, jobs: dict[str, Any]) -> dict[str, list[_Experiment]]:
    config, names = study.config, list(study.models)
    maths = {name: _mathematics(model) for name, model in study.models.items()}
    found: dict[str, list[_Experiment]] = {}
    if study.analyses:
        sizes, fits = study.main.sizes, main_fits(jobs)
        trials = {group: study.main.trials(group) for group in sizes.index}
        smallest = str(sizes.idxmin())
        found["recovery"] = [
            _Experiment(
                {"group": group, "model": model},
                (fits[group, model], _table_digest(trials[group]), maths),
                config.recovery.replicates,
                names,
                int(sizes[group]),
                len(trials[group]),
                (fits[group, model],),
            )
            for group, model in product(config.recovery.groups or [smallest], names)
        ]
        settings = config.calibration
        people = settings.participants or int(sizes[smallest])
        found["calibrate"] = [
            _Experiment(
                {"group": smallest, "model": model, "participants": people},
                (
                    _table_digest(trials[smallest]),
                    maths[model],
                    maths[settings.generate_from.get(model, model)],
                ),
                settings.replicates,
                [model],
                people,
                len(trials[smallest]) * people // int(sizes[smallest]),
            )
            for model in names
        ]
        found["prior_checks"] = []
    if (power := config.power) and config.task:
        claimed = [not q.nuisance for q in study.models[power.model].quantities.values()]
        found["power"] = [
            _Experiment(
                {"effect": effect, "n_other": n[0], "n_reference": n[1], "trials": length},
                (maths[power.model], claimed, power.population, power.effect if effect else None),
                power.replicates if effect else power.null_replicates or power.replicates,
                [power.model] * 2,
                max(n),
                max(n) * length,
            )
            for effect, n, length in product(
                (True, False), power.participants, power.trials or [config.task.trials]
            )
        ]
    return found


def _add_validations(study: Study, jobs: dict[str, Any]) -> None:
    config, code = study.config, digest(code_digest(*VALIDATING), jobs["score_code"])
    for target, experiments in _experiments(study, jobs).items():
        batches = []
        for experiment in experiments:
            key = digest(
                target,
                experiment.labels,
                experiment.depends_on,
                config.task,
                config.sampling,
                config.seed,
                code,
            )
            seconds = len(experiment.models) * (1 + experiment.trials / 600)
            size = max(1, min(MOST_IN_BATCH, int(BATCH_SECONDS / seconds)))
            for first in range(0, experiment.replicates, size):
                last = min(first + size, experiment.replicates)
                batches.append(f"{key}-{first}-{last}")
                jobs["batches"][batches[-1]] = {
                    "target": target,
                    "labels": experiment.labels,
                    "sources": experiment.sources,
                    "programs": [
                        _program(study.models[name], program)
                        for name in dict.fromkeys(experiment.models)
                        for program in ("fit", "play")
                    ],
                    "fits": (last - first) * len(experiment.models),
                    "trials": experiment.trials,
                    "effects": 4 * experiment.people,
                }
        sources = list(main_fits(jobs).values()) if target == "prior_checks" else []
        context = (jobs["predictions"], config.groups) if sources else None
        jobs["validations"][target] = {
            "summary": f"validations/{target}-{digest(batches, context, code)}.pickle",
            "batches": batches,
            "sources": sources,
            "fits": sum(jobs["batches"][batch]["fits"] for batch in batches),
        }
