"""Names each job of a study by a digest of everything that its result depends on."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from typing import Any

import pandas as pd

from flexfit.analyses.loading import sections_of
from flexfit.analyses.section import JOB_MODULES, Section
from flexfit.analyses.study import Study
from flexfit.config.simulation import Runs
from flexfit.config.study import MAIN
from flexfit.files import digest
from flexfit.locations import PACKAGE
from flexfit.pipeline.code import code_digest
from flexfit.pipeline.models import mathematics, program_key, regressors_key
from flexfit.pipeline.sections import narrowed, stage_files

BATCH_SECONDS, MOST_IN_BATCH = 120, 25
_WHERE_INSTALLED: dict[str, Any] = {"file": True, "parts": {"__all__": {"file"}}}


def _table_digest(table: pd.DataFrame) -> str:
    # `series` counts through the whole cohort, so it changes when another group does.
    rows = table.drop(columns="series", errors="ignore")
    return digest(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes())


def _game_digest(study: Study, group: str) -> str:
    """Of all that a model meets when it plays a group's task."""
    main = study.main
    return digest(_table_digest(main.frame(group)), main.design, main.cohort.procedure)


def _cohort_digest(study: Study) -> str:
    """Of all that fits and their products hold about people. Card sorting's hold nothing."""
    if not study.analyses:
        return digest()
    cohort = study.main.cohort
    return digest(_table_digest(cohort.trials), _table_digest(cohort.participants.reset_index()))


def manifest(study: Study) -> dict[str, Any]:
    """Plain data for the Snakefile, and for each job to find its part of the study."""
    config = study.config
    jobs: dict[str, Any] = {
        name: {} for name in ("fits", "predictions", "batches", "validations", "sections")
    }
    jobs |= {"cells": [], "card_sorting": [], "score_code": code_digest("score_model")}
    jobs["programs"] = {program_key(model): name for name, model in study.models.items()}
    jobs["cohort"] = _cohort_digest(study)
    if sorting := config.card_sorting:
        sessions = digest(
            sorting.procedure, sorting.simulations, config.seed, code_digest("simulate_sessions")
        )
        jobs["card_sorting"] = [f"sessions-{sessions}.pickle"]

    code = code_digest("fit_model")
    for name, analysis in study.analyses.items():
        for group, model in product(analysis.sizes.index, analysis.models):
            hierarchy = analysis.hierarchy(group, model)
            series, names = hierarchy.series, hierarchy.covariate_names
            data = series.digest(), hierarchy.cells.tobytes(), hierarchy.covariates.tobytes(), names
            key = digest(*data, mathematics(hierarchy.model), config.sampling, config.seed, code)
            jobs["cells"].append([name, group, model, key])
            jobs["fits"].setdefault(
                key,
                {
                    "cell": [name, group, model],
                    "label": f"{model} · {group}" + ("" if name == MAIN else f" ({name})"),
                    "programs": [program_key(hierarchy.model)],
                    "trials": len(series.choice),
                    "effects": len(series.participants) * hierarchy.n_effects,
                },
            )
    jobs["main_fits"] = {(g, model): key for name, g, model, key in jobs["cells"] if name == MAIN}
    if study.analyses:
        _add_predictions(study, jobs)
    _add_validations(study, jobs)
    for kind in sections_of(study):
        if kind.has_job():
            _add_section(study, jobs, kind)
    return jobs


def count_fits(jobs: dict[str, Any]) -> str:
    further = [
        f"{target} {sum(jobs['batches'][name]['fits'] for name in batches):,}"
        for target, batches in jobs["validations"].items()
    ]
    return f"Fits: {len(jobs['fits']):,}; further targets would add: {', '.join(further) or 'none'}"


def _add_predictions(study: Study, jobs: dict[str, Any]) -> None:
    games = {group: _game_digest(study, group) for group in study.main.sizes.index}
    for (group, model), key in jobs["main_fits"].items():
        code = digest(regressors_key(study.models[model]), code_digest("predict_choices"))
        version = digest(games[group], group, model, code)
        jobs["predictions"][f"{key}-{version}"] = [group, model]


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
    maths = {name: mathematics(model) for name, model in study.models.items()}
    found: dict[str, list[_Experiment]] = {}
    if study.analyses:
        sizes, fits = study.main.sizes, jobs["main_fits"]
        trials = {group: study.main.frame(group) for group in sizes.index}
        smallest = str(sizes.idxmin())
        found["recovery"] = [
            _Experiment(
                {"group": group, "model": model},
                (fits[group, model], _game_digest(study, group), maths),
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
                    _game_digest(study, smallest),
                    study.main.hierarchy(smallest, model).covariates.tobytes(),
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
    if (power := config.power) and config.task:
        claimed = [not q.nuisance for q in study.models[power.model].quantities.values()]
        design = power.model_dump(include={"population", *Runs.model_fields})
        runs = 1 if power.carry_over else len(power.conditions) or 1
        found["power"] = [
            _Experiment(
                {"effect": effect, "n_other": n[0], "n_reference": n[1], "trials": length},
                (maths[power.model], claimed, design, power.effect if effect else None),
                power.replicates if effect else power.null_replicates or power.replicates,
                [power.model] * 2,
                max(n),
                max(n) * length * runs,
            )
            for effect, n, length in product(
                (True, False), power.participants, power.trials or [config.task.trials]
            )
        ]
    return found


def _add_validations(study: Study, jobs: dict[str, Any]) -> None:
    config, code = study.config, code_digest("run_batch")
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
                    "programs": [program_key(study.models[name]) for name in experiment.models],
                    "fits": (last - first) * len(experiment.models),
                    "trials": experiment.trials,
                    "effects": 4 * experiment.people,
                }
        jobs["validations"][target] = batches


def _add_section(study: Study, jobs: dict[str, Any], kind: type[Section]) -> dict[str, Any]:
    """Its job, after those of the sections that it needs."""
    if (name := kind.name()) in jobs["sections"]:
        return jobs["sections"][name]
    seen = narrowed(study, kind)
    inputs = [file for stage in kind.uses for file in stage_files(jobs, stage, seen.analyses)]
    inputs += [f"batches/{batch}.pickle" for batch in jobs["validations"].get(kind.target, [])]
    inputs += [_add_section(study, jobs, n)["tables"] for n in kind.needs if n.applies(study)]
    modules = [PACKAGE / "analyses" / name / file for file in JOB_MODULES if kind.has(file)]
    code = code_digest("make_section", *modules), version("matplotlib")
    stem = f"{name}-{digest(inputs, code, *_contents(seen))}"
    jobs["sections"][name] = {
        "tables": f"sections/{stem}.pickle",
        "files": f"sections/files-{stem}.pickle",
        "inputs": inputs,
        "target": kind.target,
    }
    return jobs["sections"][name]


def _contents(study: Study) -> Iterator[object]:
    """All that a section's job can see of a narrowed study."""
    yield from vars(study.config).values()
    for models in (study.models, *(analysis.models for analysis in study.analyses.values())):
        yield [model.model_dump(exclude=_WHERE_INSTALLED) for model in models.values()]
    tables = list(study.sorting.present().values()) if study.sorting else []
    tables += [table.reset_index() for table in study.supplements.values()]
    for name, analysis in study.analyses.items():
        cohort = analysis.cohort
        yield name, analysis.groups, analysis.adjusted_for, analysis.design, cohort.procedure
        tables += [
            cohort.trials,
            cohort.participants.reset_index(),
            cohort.conditions.reset_index(),
        ]
        tables += [cohort.exclusions, cohort.named_notes]
    yield [(list(table), _table_digest(table)) for table in tables]
