"""Reads and checks everything that a config names, before anything compiles."""

from dataclasses import dataclass, field

from flexfit.config.study import MAIN, Config, Variation
from flexfit.data.load import load_cohort
from flexfit.data.problems import Problems
from flexfit.data.subsets import select
from flexfit.errors import FlexfitError, suggest
from flexfit.models.cards import Model, load_models, vary
from flexfit.statistics.check import check_statistics
from flexfit.study.analysis import Analysis
from flexfit.tables import Tables


@dataclass(frozen=True)
class Study:
    config: Config
    summary: str  # what was understood
    models: dict[str, Model] = field(default_factory=dict)
    analyses: dict[str, Analysis] = field(default_factory=dict)  # none for a planned study
    sorting: Tables = field(default_factory=dict)  # card sorting's indices

    @property
    def main(self) -> Analysis:
        return self.analyses[MAIN]


def load_study(config: Config) -> Study:
    if config.card_sorting:
        from flexfit.card_sorting import loading

        tables = loading.load(config.card_sorting, config.groups)
        return Study(config, loading.describe(tables), sorting=tables)

    problems = Problems()
    models: dict[str, Model] = {}
    with problems.gathering():
        models = load_models(config.models)
        problems += _check_validation(config, models)
    if not config.data:
        problems.raise_any()
        return Study(config, "A planned study, with no data.", models)

    analyses = {}
    with problems.gathering():
        cohort = load_cohort(config.data, config.groups, config.task)
        problems += check_statistics(
            cohort,
            config.sample,
            config.mixed_models,
            config.correlations,
            config.replication_tests,
            models=list(models),
            parameters=[*(q for m in models.values() for q in m.quantities), "mean_learning_rate"],
        )
        main = Analysis(cohort, config.groups, models, config.covariates)
        problems += main.problems() + _check_against_cohort(config, main)
        analyses[MAIN] = main
        for name, variation in config.variations.items():
            try:
                analyses[name] = _vary(main, variation, config)
            except FlexfitError as error:
                problems += [f"variations.{name}: {problem}" for problem in error.problems]
    problems.raise_any()
    return Study(config, cohort.summary(), models, analyses)


def _vary(main: Analysis, variation: Variation, config: Config) -> Analysis:
    known = {name for model in main.models.values() for name in model.parameters}
    Problems(
        _unknown("models", variation.models, list(main.models))
        + _unknown("parameters", list(variation.parameters), sorted(known))
    ).raise_any()
    groups = variation.groups or config.groups
    cohort = select(main.cohort, variation.subset, groups)
    models = {
        name: vary(model, {p: s for p, s in variation.parameters.items() if p in model.parameters})
        for name, model in main.models.items()
        if name in (variation.models or [name])
    }
    covariates = config.covariates if variation.covariates is None else variation.covariates
    analysis = Analysis(cohort, groups, models, covariates)
    Problems(analysis.problems()).raise_any()
    return analysis


def _unknown(key: str, names: list[str], known: list[str]) -> list[str]:
    return [f"{key}: {n!r} is unknown. {suggest(n, known)}" for n in names if n not in known]


def _check_against_cohort(config: Config, main: Analysis) -> list[str]:
    problems = _unknown("recovery.groups", config.recovery.groups, list(main.sizes.index))
    trials = main.cohort.trials
    if config.optimal_parameters and not config.task and trials["correct_option"].isna().all():
        problems.append("optimal_parameters needs the correct option, or a `task` section.")
    if config.task and (longest := trials["position"].max() + 1) > config.task.trials:
        problems.append(
            f"task.trials is {config.task.trials}, but a run has {longest} trials. Correct it, or "
            "name the column that marks runs in data.columns.run."
        )
    return problems


def _check_validation(config: Config, models: dict[str, Model]) -> list[str]:
    sources = config.calibration.generate_from
    problems = _unknown("calibration.generate_from", [*sources, *sources.values()], list(models))
    problems += [
        f"calibration.generate_from: {fitted} and {source} have different free parameters."
        for fitted, source in sources.items()
        if not problems and list(models[fitted].free) != list(models[source].free)
    ]
    if power := config.power:
        from flexfit.validation.power import planned_populations

        problems += _unknown("power.model", [power.model], list(models))
        if power.model in models:
            planned_populations(models[power.model], power, effect=True)
    return problems
