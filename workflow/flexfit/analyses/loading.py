"""Reads and checks everything that a config names, before anything compiles."""

from flexfit.analyses import SECTIONS
from flexfit.analyses.analysis import Analysis
from flexfit.analyses.section import Section, section_named
from flexfit.analyses.settings import unknown
from flexfit.analyses.study import Study
from flexfit.config.study import MAIN, Config, Variation
from flexfit.data.load import load_cohort
from flexfit.data.problems import Problems
from flexfit.data.subsets import select
from flexfit.errors import FlexfitError
from flexfit.models.cards import Model, load_models, vary
from flexfit.tasks.bandits.task import contradictions
from flexfit.tasks.card_sorting import loading as sorting
from flexfit.tasks.card_sorting.cards import RULES


def load_study(config: Config) -> Study:
    problems = Problems()
    models: dict[str, Model] = {}
    with problems.gathering():
        models = load_models(config.learners, *_on_offer(config))
    if not (config.data or config.card_sorting):
        return _checked(Study(config, "A planned study, with no data.", models), problems)

    analyses, summary, indices = {}, "", None
    with problems.gathering():
        if config.data:
            cohort = load_cohort(config.data, config.groups, config.task)
            summary = cohort.summary()
        elif config.card_sorting:
            cohort, indices = sorting.load(config.card_sorting, config.groups)
            summary = sorting.describe(cohort, indices)
        main = Analysis(cohort, config.groups, models, config.covariates, config.task)
        if config.learners:
            analyses[MAIN] = main
            problems += main.problems()
        if config.task:
            problems += contradictions(config.task, main.trials())
        for name, variation in config.variations.items():
            try:
                analyses[name] = _vary(main, variation, config)
            except FlexfitError as error:
                problems += [f"variations.{name}: {problem}" for problem in error.problems]
    return _checked(Study(config, summary, models, analyses, indices), problems)


def _checked(study: Study, problems: Problems) -> Study:
    for kind in sections_of(study):
        with problems.gathering():
            problems += kind.check(study)
        with problems.gathering():
            study.supplements.update(kind.read(study))
    problems.raise_any()
    return study


def _vary(main: Analysis, variation: Variation, config: Config) -> Analysis:
    known = {name for model in main.models.values() for name in model.parameters}
    Problems(
        unknown("models", variation.models, list(main.models))
        + unknown("parameters", list(variation.parameters), sorted(known))
    ).raise_any()
    groups = variation.groups or config.groups
    cohort = select(main.cohort, variation.subset, groups)
    models = {
        name: vary(model, {p: s for p, s in variation.parameters.items() if p in model.parameters})
        for name, model in main.models.items()
        if name in (variation.models or [name])
    }
    covariates = config.covariates if variation.covariates is None else variation.covariates
    analysis = Analysis(cohort, groups, models, covariates, main.design)
    Problems(analysis.problems()).raise_any()
    return analysis


def _on_offer(config: Config) -> tuple[int, list[str] | None]:
    """The number of options, and the inputs that the data supply, if there are data."""
    if config.data:
        return config.data.option_count(config.task), config.data.supplied
    if config.card_sorting:
        return len(config.card_sorting.piles), list(RULES)
    return (config.task and config.task.options) or 2, None


def sections_of(study: Study) -> list[type[Section]]:
    return [kind for kind in map(section_named, SECTIONS) if kind.applies(study)]
