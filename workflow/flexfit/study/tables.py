"""Gathers every table of a reversal-learning study."""

import pandas as pd

from flexfit.behaviour.curves import curve_axes, observed_curves
from flexfit.config.study import MAIN, Config
from flexfit.contrasts.behaviour import simulated_differences, task_differences
from flexfit.data.covariates import is_categorical
from flexfit.prediction.assessment import Assessment
from flexfit.scoring.weights import at_chance, chance_comparison, selection_tables
from flexfit.simulation.tasks import feedback_rates
from flexfit.statistics.chance import chance_tests
from flexfit.statistics.correlations import correlate
from flexfit.statistics.mixed_models import fit_mixed_models
from flexfit.statistics.replication import replication_tests
from flexfit.statistics.sample import describe_sample
from flexfit.study.analysis import Analysis
from flexfit.study.inference import Cell, Inference
from flexfit.tables import Tables


def study_tables(
    config: Config, inferences: dict[str, Inference], assessments: dict[Cell, Assessment]
) -> Tables:
    main = inferences[MAIN]
    analysis, trials = main.analysis, main.analysis.cohort.trials
    inferred = {name: inference.tables(config.seed) for name, inference in inferences.items()}
    tables = inferred[MAIN] | {"participant_scores": main.scores}
    for name in dict.fromkeys(name for found in assessments.values() for name in found.tables):
        each = {cell: a.tables[name] for cell, a in assessments.items() if name in a.tables}
        tables[name] = main.stack(each)
    accuracy = tables["predictive_accuracy"].groupby(["group", "model"])["accuracy"].mean()
    tables["predictive_tests"] = chance_comparison(main.scores).join(
        accuracy, on=["group", "model"]
    )
    tables["participants_at_chance"] = at_chance(main.scores)
    tables["groups"] = analysis.layout.assign(
        n=analysis.sizes.to_numpy(),
        feedback=[feedback_rates(analysis.trials(g)).describe() for g in analysis.sizes.index],
    )
    curves = pd.concat(
        observed_curves(analysis.trials(g)).assign(group=g) for g in analysis.sizes.index
    )
    tables["observed_curves"] = curves[curves["axis"].isin(curve_axes(trials))]
    adaptive = bool(config.task and config.task.criterion)
    tables["task_differences"] = task_differences(trials, main.comparisons, adaptive)
    tables["simulated_differences"] = _simulated_differences(main, assessments)
    if not analysis.covariates.columns.empty:
        tables["unadjusted_contrasts"] = main.contrasts(adjust=False)
    if config.model_selection and len(analysis.models) > 1:
        tables |= selection_tables(main.scores)

    tables = analysis.tidy(tables) | analysis.observed_tables()
    tables |= _statistics(config, analysis, tables)
    if config.variations:
        tables |= _variations(config, inferences, inferred)
    return tables


def _simulated_differences(main: Inference, assessments: dict[Cell, Assessment]) -> pd.DataFrame:
    behaviour = main.analysis.behaviour["behaviour"]
    groups = {comparison.name: comparison.groups for comparison in main.comparisons}
    tables = []
    for model in main.analysis.models:
        draws = {group: a.simulated for (group, m), a in assessments.items() if m == model}
        converged = {n: all(main.fits[g, model].converged for g in groups[n]) for n in groups}
        table = simulated_differences(behaviour, draws, main.comparisons)
        if len(table):
            tables.append(table.assign(model=model, converged=table["contrast"].map(converged)))
    return pd.concat(tables or [pd.DataFrame()])


def _statistics(config: Config, analysis: Analysis, tables: Tables) -> Tables:
    cohort, groups, models = analysis.cohort, analysis.groups, analysis.models
    behaviour, phases = tables["behaviour"], tables.get("phase_accuracy")
    estimates = tables["participant_parameters"]
    if (rates := tables.get("participant_learning_rates")) is not None:
        # Where the rate is a parameter, its mean over trials would be the same variable twice.
        varying = [
            name
            for name, model in models.items()
            if model.regressors.at_feedback.get("learning_rate") not in model.parameters
        ]
        rates = rates[rates["model"].isin(varying)].assign(parameter="mean_learning_rate")
        estimates = pd.concat([estimates, rates], ignore_index=True)

    found = {
        name: table.sort_values("group", key=analysis.sizes.index.get_indexer, kind="stable")
        for name, table in chance_tests(behaviour, phases).items()
    }
    if config.sample:
        found |= describe_sample(cohort, groups, behaviour, config.sample)
    if config.mixed_models:
        found |= fit_mixed_models(cohort, groups, behaviour, phases, config.mixed_models)
    if config.replication_tests:
        pairs = {
            name: model.feedback_pair
            for name, model in models.items()
            if model.feedback_pair and set(model.feedback_pair) <= set(model.free)
        }
        found |= replication_tests(cohort, groups, estimates, pairs, config.replication_tests)
    if settings := config.correlations:
        quantities = {name: q for model in models.values() for name, q in model.quantities.items()}
        nuisance = {name for name, q in quantities.items() if q.nuisance} - set(settings.parameters)
        best = tables["model_weights"].query("best").set_index("group")["model"].to_dict()
        labels = {name: q.symbol for name, q in quantities.items()}
        labels["mean_learning_rate"] = "Mean learning rate"
        estimates = estimates[~estimates["parameter"].isin(nuisance)]
        slopes = list(analysis.covariates)
        in_order = settings.groups or list(analysis.sizes.index)
        settings = settings.model_copy(update={"groups": in_order})
        found |= correlate(cohort, behaviour, estimates, best, labels, settings, slopes)
    return found


def _variations(
    config: Config, inferences: dict[str, Inference], inferred: dict[str, Tables]
) -> Tables:
    """The main analysis and its variations, stacked under a `variation` column."""
    stacks: dict[str, list[pd.DataFrame]] = {}
    for name, inference in inferences.items():
        analysis = inference.analysis
        tables = inferred[name] | {
            "groups": analysis.sizes.reset_index(name="n"),
            "exclusions": analysis.cohort.exclusions,
        }
        tables = analysis.tidy(tables)
        if settings := config.mixed_models:
            # A covariate that a variation adds to the fits is added to these models as well.
            present = [*settings.confounds, *settings.categorical_confounds, settings.site]
            present += [covariate.column for covariate in config.covariates]
            confounds, categories = list(settings.confounds), list(settings.categorical_confounds)
            for covariate in (c for c in analysis.adjusted_for if c.column not in present):
                kind = categories if is_categorical(analysis.cohort, covariate) else confounds
                kind.append(covariate.column)
            behaviour = analysis.observed_tables()
            mixed = fit_mixed_models(
                analysis.cohort,
                analysis.groups,
                behaviour["behaviour"],
                behaviour.get("phase_accuracy"),
                settings.model_copy(
                    update={
                        "confounds": confounds,
                        "categorical_confounds": categories,
                        "measure_files": [],
                        "order": None,
                        "order_file": None,
                    }
                ),
            )
            if "mixed_model_tests" in mixed:
                tables["mixed_model_tests"] = mixed["mixed_model_tests"]
        for key, table in tables.items():
            labelled = table.assign(variation=name)[["variation", *table.columns]]
            stacks.setdefault(f"variation_{key}", []).append(labelled)
    return {key: pd.concat(parts, ignore_index=True) for key, parts in stacks.items()}
