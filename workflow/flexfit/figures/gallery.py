"""Which figures a reversal-learning study gets. They are drawn one at a time, to save memory."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from flexfit.figures import behaviour, models, parameters, validation
from flexfit.figures.layout import Layout
from flexfit.figures.statistics import correlation_figures
from flexfit.files import slugs
from flexfit.prediction.checks import FREE, ONE_STEP
from flexfit.study.loading import Study
from flexfit.tables import Tables

type Figures = Iterator[tuple[str, Figure]]


def draw_figures(study: Study, tables: Tables) -> Figures:
    labels = {name: model.label for name, model in study.models.items()}
    if study.analyses:
        layout = Layout(tables["groups"], list(study.main.cohort.conditions.index))
        yield from _choices(study, tables, layout, labels)
        yield from _parameters(study, tables, layout)
        yield from correlation_figures(tables, labels).items()
    yield from _validation(study, tables, labels)


def _choices(study: Study, tables: Tables, layout: Layout, labels: dict[str, str]) -> Figures:
    observed = tables["observed_curves"]
    has_accuracy, aligned = "accuracy" in tables["behaviour"], "reversal" in set(observed["axis"])
    yield "behaviour_curves", behaviour.curves(observed, layout, has_accuracy)
    yield (
        "behaviour",
        behaviour.measures(tables["behaviour"], tables.get("phase_accuracy"), layout, aligned),
    )
    if has_accuracy:
        yield "choices", behaviour.raster(study.main.cohort.trials)

    weights = tables["model_weights"]
    if len(labels) > 1:
        titles = {"stacking": "Stacking weight", "pseudo_bma": "Pseudo-BMA weight"}
        yield "model_weights", models.shares(weights, titles, labels)
    if "model_frequencies" in tables:
        titles = {
            "frequency": "Estimated frequency",
            "protected_exceedance": "Protected exceedance probability",
        }
        yield "model_frequencies", models.shares(tables["model_frequencies"], titles, labels)

    best = weights.loc[weights["best"], ["group", "model"]]
    curves = tables["predicted_curves"].merge(observed)
    ahead = curves[curves["method"] == ONE_STEP].merge(best)
    yield "predictions", models.one_step_ahead(ahead, layout, labels, has_accuracy)
    if len(free := curves[curves["method"] == FREE]):
        yield "simulations", models.free_simulation(free, layout, labels, has_accuracy)
    for name, method in {"predicted_behaviour": ONE_STEP, "simulated_behaviour": FREE}.items():
        rows = tables["predicted_behaviour"].query(
            "method == @method", local_dict={"method": method}
        )
        yield name, models.predicted_measures(rows, layout, labels)
    if aligned and "regressor_curves" in tables:
        headline = tables["model_ranking"].query("best")[["model"]]
        yield (
            "reversal_states",
            models.aligned_states(tables["regressor_curves"].merge(headline), layout),
        )


def _row_names(contrasts: pd.DataFrame) -> pd.Series:
    if "condition" not in contrasts:
        return contrasts["contrast"]
    between = contrasts["kind"].isin(["groups", "strata"])
    return contrasts["contrast"] + (", " + contrasts["condition"]).where(between, "")


def _parameters(study: Study, tables: Tables, layout: Layout) -> Figures:
    for name, slug in slugs(study.models).items():
        model = study.models[name]
        own = {
            key: table[table["model"] == name] for key, table in tables.items() if "model" in table
        }
        own = {key: table for key, table in own.items() if len(table)}
        people = own["participant_parameters"]
        yield (
            f"parameters_{slug}",
            parameters.estimates(model, own["group_parameters"], people, layout),
        )
        if (table := own.get("contrasts")) is not None:
            yield (
                f"contrasts_{slug}",
                parameters.forest(
                    table, model, _row_names(table), "Difference in population means"
                ),
            )
        if (table := own.get("covariate_slopes")) is not None:
            yield (
                f"slopes_{slug}",
                parameters.forest(
                    table, model, table["group"], "Slope on the probit scale", "covariate"
                ),
            )
        if (table := own.get("variation_contrasts")) is not None and table[
            "variation"
        ].nunique() > 1:
            table = table[table["kind"] != "strata"]
            yield (
                f"variations_{slug}",
                parameters.forest(
                    table, model, _row_names(table), "Difference in population means", "variation"
                ),
            )
        if "optimal_parameters" in own:
            yield (
                f"optimal_{slug}",
                parameters.optimum(model, own["optimal_parameters"], own["optimal_surface"]),
            )


def _validation(study: Study, tables: Tables, labels: dict[str, str]) -> Figures:
    if "recovery_estimates" in tables:
        yield (
            "recovery_parameters",
            validation.recovered_parameters(tables["recovery_estimates"], study.models),
        )
        if len(labels) > 1:
            yield "recovery_models", validation.confusion(tables["recovery_models"], labels)
    if (ranks := tables.get("calibration_ranks")) is not None:
        for name, slug in slugs(study.models).items():
            yield f"calibration_{slug}", validation.rank_histograms(ranks[ranks["model"] == name])
    if "prior_predictive" in tables:
        yield "prior_predictive", validation.prior_predictions(tables["prior_predictive"], labels)
    if "power" in tables and (settings := study.config.power):
        yield (
            "power",
            validation.power_curves(
                tables["power"], study.models[settings.model], list(settings.effect)
            ),
        )
