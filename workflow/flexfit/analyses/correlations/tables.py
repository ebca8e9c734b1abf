"""Rank correlations between scales, behaviour and parameters, within each fitted group."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import stats

from flexfit.analyses.correlations import RankCorrelations
from flexfit.analyses.design import average_label
from flexfit.analyses.factors import chosen_measures, condition_means, estimates_by_person
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Run
from flexfit.config.statistics import Correlations
from flexfit.data.cells import find_column
from flexfit.models.cards import Model
from flexfit.tables import NO_TABLE
from flexfit.tasks import MEASURES

# With fewer people, the t approximation gives p values that no permutation could reach.
FEWEST_PAIRS = 10
BIN_SIZE, MOST_BINS, MOST_PANELS = 5, 6, 12


@dataclass(frozen=True)
class _Variable:
    name: str
    label: str
    kind: str
    values: pd.Series
    model: str = ""
    converged: bool = True
    shared: str | None = None  # the label of the conditions that share these values, if any do


def compute(run: Run) -> RankCorrelations:
    """Correlations with scales, and of parameters with behaviour and with each other."""
    analysis, config = run.study.main, run.study.config.correlations
    assert config
    # Estimates were pulled toward a fitted covariate's slope, so they are not correlated with it.
    fitted_covariates = [covariate.column for covariate in analysis.adjusted_for]
    with_scales, with_parameters, plotted, done = [], [], [], set()
    for where, people, variables in _samples(run, config):
        numbers = {
            name: analysis.cohort.numbers(name)[people]
            for name in {*config.scales, *config.control_for}
        }
        for scale, variable in product(config.scales, variables):
            if variable.kind == "parameter" and find_column(fitted_covariates, scale):
                continue
            own = where if variable.shared is None else where | {"condition": variable.shared}
            if (test := (*own.values(), scale, variable.name)) in done:
                continue
            done.add(test)
            others = [name for name in config.control_for if name != scale]
            for controls in [[], others] if others else [[]]:
                held = np.array([numbers[name] for name in controls]).reshape(-1, len(people)).T
                with_scales.append(
                    own
                    | {"scale": scale, "variable": variable.name, "label": variable.label}
                    | {"model": variable.model, "controlling_for": ", ".join(controls)}
                    | spearman(variable.values.to_numpy(), numbers[scale].to_numpy(), held)
                    | {"converged": variable.converged}
                )
                plotted.append((variable.values, numbers[scale]))
        with_parameters += [
            where
            | {"model": a.model, "parameter": a.name, "parameter_label": a.label}
            | {"variable": b.name, "label": b.label, "kind": b.kind}
            | spearman(a.values.to_numpy(), b.values.to_numpy(), np.empty((len(people), 0)))
            | {"converged": a.converged}
            for a, b in combinations(variables, 2)
            if a.kind == "parameter"
        ]

    scales = _bonferroni(with_scales, config)
    return RankCorrelations(
        scale_correlations=scales,
        correlation_points=_points(scales, plotted, config.show_individuals)
        if plotted
        else NO_TABLE,
        parameter_correlations=_bonferroni(with_parameters, config),
    )


def spearman(x: np.ndarray, y: np.ndarray, controls: np.ndarray) -> dict[str, float | str]:
    """The correlation of ranks, less the ranks of `controls` [people × k], on complete rows."""
    rows = np.column_stack([x, y, controls])
    rows = rows[~np.isnan(rows).any(axis=1)]
    untested: dict[str, float | str] = {"n": len(rows), "rho": math.nan, "p": math.nan}
    if len(rows) < (needed := FEWEST_PAIRS + controls.shape[1]):
        return untested | {"note": f"fewer than {needed} people"}
    ranks = stats.rankdata(rows, axis=0) - (len(rows) + 1) / 2
    fitted, _, n_controls, _ = np.linalg.lstsq(ranks[:, 2:], ranks[:, :2])
    residuals = ranks[:, :2] - ranks[:, 2:] @ fitted
    if residuals.std(axis=0).min() < 1e-8:
        return untested | {"note": "no variation"}
    rho, df = float(np.corrcoef(residuals.T)[0, 1]), len(rows) - 2 - n_controls
    # The two-sided t test, in a form that stays finite at |rho| = 1.
    p = float(stats.beta.cdf(1 - rho**2, df / 2, 0.5))
    return {"n": len(rows), "rho": rho, "p": p, "note": ""}


def _samples(
    run: Run, config: Correlations
) -> Iterator[tuple[dict[str, str], pd.Index, list[_Variable]]]:
    """Each group (and condition), its people, and their parameters followed by their measures."""
    analysis, behaviour = run.study.main, run.study.main.measured.behaviour
    membership, conditions = analysis.cohort.participants["group"], analysis.cohort.conditions.index
    headline = run.section(ModelComparison).headline_models.set_index("group")["model"]
    estimates = run.section(Parameters).people(analysis.models)
    levels = run.section(Parameters).parameter_levels.to_dict("records")
    shared = {(r["model"], r["parameter"], r["condition"]): r["level"] for r in levels}
    measures = chosen_measures(behaviour, config.measures)
    separate = len(conditions) > 0 and config.conditions == "separate"
    for group, condition in product(
        config.groups or analysis.sizes.index,
        conditions if separate else [average_label(list(conditions))],
    ):
        people, model = membership.index[membership == group], headline[group]
        fit = estimates[(estimates["group"] == group) & (estimates["model"] == model)]
        labels = _parameter_labels(analysis.models[model], fit, config.parameters)
        tables = [estimates_by_person(fit), behaviour[behaviour["group"] == group]]
        fitted, observed = (t[t["condition"] == condition] if separate else t for t in tables)
        converged = bool(fit["converged"].all())
        variables = [
            _Variable(
                name,
                labels[name],
                "parameter",
                values,
                model,
                converged,
                shared.get((model, name, condition)),
            )
            for name, values in condition_means(fitted, list(labels)).reindex(people).items()
        ] + [
            _Variable(name, MEASURES[name], "behaviour", values.astype(float))
            for name, values in condition_means(observed, measures).reindex(people).items()
        ]
        where = {"condition": condition} if len(conditions) else {}
        yield {"group": group} | where, people, variables


def _parameter_labels(model: Model, fit: pd.DataFrame, chosen: list[str]) -> dict[str, str]:
    """Of the chosen parameters that the fit has. By default, of all but nuisance parameters."""
    labels = {name: q.symbol for name, q in model.quantities.items() if chosen or not q.nuisance}
    labels["mean_learning_rate"] = "Mean learning rate"
    return {name: labels[name] for name in fit["parameter"].unique() if name in (chosen or labels)}


def _bonferroni(rows: list[dict], config: Correlations) -> pd.DataFrame:
    if (table := pd.DataFrame(rows)).empty:
        return NO_TABLE
    family = table["group"] if config.family == "group" else np.zeros(len(table))
    table["n_tests"] = table["p"].groupby(family).transform("count")
    table["p_bonferroni"] = (table["p"] * table["n_tests"]).clip(upper=1)
    table["significant"] = table["converged"] & (table["p_bonferroni"] < config.threshold)
    last = ["significant", "converged", "note"]
    return table[[*table.columns.drop(last), *last]]


def _points(
    correlations: pd.DataFrame, plotted: list[tuple[pd.Series, pd.Series]], individuals: bool
) -> pd.DataFrame:
    """What the figure draws: the significant plain correlations, or else the three strongest."""
    plain = correlations[correlations["converged"] & (correlations["controlling_for"] == "")]
    plain = plain.dropna(subset="p").sort_values("p", kind="stable")
    shown = plain.head(min(plain["significant"].sum(), MOST_PANELS) or 3).sort_index()
    panels = []
    for index, test in shown.iterrows():
        x, y = plotted[index]
        points = pd.DataFrame({"x": x, "y": y}).dropna().sort_values("x", kind="stable")
        n_bins = len(points) if individuals else min(len(points) // BIN_SIZE, MOST_BINS)
        bins = points.groupby(np.arange(len(points)) * n_bins // len(points)).agg(
            people=("x", "size"), x=("x", "mean"), y=("y", "mean"), y_se=("y", "sem")
        )
        keys = [key for key in ("group", "condition", "scale", "variable") if key in test]
        panels.append(bins.assign(**test[keys])[[*keys, *bins.columns]])
    return pd.concat(panels, ignore_index=True) if panels else NO_TABLE
