"""Compares models by their participants' scores."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from flexfit.analyses.analysis import Analysis, Cell, of_fit
from flexfit.analyses.design import Comparison
from flexfit.analyses.model_comparison import Headlines, ModelComparison
from flexfit.analyses.model_comparison.selection import select_models
from flexfit.analyses.section import Run
from flexfit.tables import NO_TABLE, labelled_first

LEAST_LEAD = 4  # in elpd; a winner also leads by two standard errors
BOOTSTRAP_DRAWS = 4000


def compute(run: Run) -> ModelComparison:
    analysis, config = run.study.main, run.study.config
    scores = stack_scores(run.scores())
    selects = config.model_selection and len(analysis.models) > 1
    frequencies, probabilities = selection_tables(scores) if selects else (NO_TABLE, NO_TABLE)
    return ModelComparison(
        participant_scores=scores,
        model_weights=model_weights(scores, config.seed),
        **dict(headlines(scores, analysis)),
        model_frequencies=frequencies,
        model_probabilities=probabilities,
    )


def stack_scores(scores: dict[Cell, pd.DataFrame]) -> pd.DataFrame:
    each = [of_fit(rows, cell, rows["converged"].all()) for cell, rows in scores.items()]
    return pd.concat(each, ignore_index=True)


def headlines(scores: pd.DataFrame, analysis: Analysis) -> Headlines:
    """Each stratum keeps the best model over all strata, unless that is clearly worse there."""
    overall = overall_ranking(scores, analysis.comparisons)
    default = overall.query("best")["model"].iloc[0]
    groups, rankings = analysis.layout[["group", "stratum"]], []
    for stratum, own in groups.merge(scores).groupby("stratum", sort=False):
        table = overall_ranking(own, analysis.comparisons)
        kept = table["tied"] & (table["model"] == default)
        table["headlined"] = kept if kept.any() else table["best"]
        rankings.append(labelled_first(table, stratum=stratum))
    strata = pd.concat(rankings, ignore_index=True)
    chosen = groups.merge(strata.query("headlined")[["stratum", "model", "reliable"]])
    return Headlines(model_ranking=overall, stratum_ranking=strata, headline_models=chosen)


def overall_ranking(scores: pd.DataFrame, comparisons: list[Comparison]) -> pd.DataFrame:
    """Over the contrasted groups, or over all if none is."""
    contrasted = scores["group"].isin([group for each in comparisons for group in each.groups])
    scores = scores[contrasted] if contrasted.any() else scores
    sound = bool(scores[["converged", "reliable"]].all(axis=None))
    return rank_models(by_model(scores)).reset_index().assign(reliable=sound)


def by_model(scores: pd.DataFrame) -> pd.DataFrame:
    """Scores as participants × models, with the models in their given order."""
    wide = scores.pivot(index="participant", columns="model", values="elpd")
    return wide[scores["model"].unique()]


def rank_models(elpd: pd.DataFrame) -> pd.DataFrame:
    """Totals, differences from the best model, and which models are `tied` with it."""
    best = elpd.sum().idxmax()
    difference = elpd.sub(elpd[best], axis=0)
    table = pd.DataFrame(
        {
            "elpd": elpd.sum(),
            "elpd_se": elpd.std() * np.sqrt(len(elpd)),
            "elpd_diff": difference.sum(),
            "diff_se": difference.std() * np.sqrt(len(elpd)),
        }
    )
    behind = -table["elpd_diff"] > np.maximum(LEAST_LEAD, 2 * table["diff_se"])
    return table.assign(best=table.index == best, tied=~behind).rename_axis("model")


def stacking(elpd: NDArray) -> NDArray:
    """The mixture of models that predicts left-out participants best (Yao et al. 2018)."""
    if elpd.shape[1] == 1:
        return np.ones(1)
    # Only here, as ArviZ takes a second to import.
    import xarray as xr
    from arviz_stats import compare
    from arviz_stats.utils import ELPDDataLOO

    # Relative to each person's best model, or ArviZ's densities underflow for long sessions.
    relative = elpd - elpd.max(axis=1, keepdims=True)
    unused: dict[str, Any] = {"se": 0, "p": 0, "n_samples": 0, "warning": False, "good_k": 1}
    scores = {
        column: ELPDDataLOO(
            elpd=own.sum(), elpd_i=xr.DataArray(own), n_data_points=len(own), scale="log", **unused
        )
        for column, own in enumerate(relative.T)
    }
    weights = compare(scores, method="stacking", round_to="none")["weight"]
    return weights.sort_index().to_numpy(float).clip(0, 1).round(10)


def pseudo_bma(elpd: NDArray, seed: int) -> NDArray:
    """Akaike-like weights, averaged over the Bayesian bootstrap of participants."""
    # ArviZ is fixed at 1,000 resamples, which doubles the Monte Carlo error, and ignores the seed.
    shares = np.random.default_rng(seed).dirichlet(np.ones(len(elpd)), BOOTSTRAP_DRAWS)
    return softmax(len(elpd) * shares @ elpd, axis=1).mean(axis=0)


def model_weights(scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row per group and model, from scores with `converged` and `reliable` columns."""
    tables = []
    for group, rows in scores.groupby("group", sort=False):
        elpd = by_model(rows)
        table = rank_models(elpd)
        checks = rows.groupby("model")[["converged", "reliable"]].all()
        sound = bool(checks.all(axis=None))
        clear = sound and len(table) > 1 and table["tied"].sum() == 1
        table = table.assign(
            stacking=stacking(elpd.to_numpy()),
            pseudo_bma=pseudo_bma(elpd.to_numpy(), seed),
            winner=table["best"] & clear,
            converged=checks["converged"],
            # Each weight depends on every model's score.
            reliable=sound,
        )
        tables.append(table.reset_index().assign(group=group))
    weights = pd.concat(tables, ignore_index=True)
    first = ["group", "model", "elpd", "elpd_se", "elpd_diff", "diff_se", "stacking", "pseudo_bma"]
    return weights[[*first, *weights.columns.drop(first)]]


def selection_tables(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Models' frequencies in each group and overall, and each participant's probabilities."""
    samples = dict(list(scores.groupby("group", sort=False)))
    overall = [("(all groups)", scores)] if len(samples) > 1 else []
    frequencies, people = [], []
    for group, rows in [*samples.items(), *overall]:
        elpd = by_model(rows)
        found = select_models(elpd.to_numpy())
        sound = bool(rows[["converged", "reliable"]].all(axis=None))
        frequencies.append(
            pd.DataFrame(
                {
                    "group": group,
                    "model": elpd.columns,
                    "frequency": found.frequencies,
                    "exceedance": found.exceedance,
                    "protected_exceedance": found.protected_exceedance,
                    "omnibus_risk": found.omnibus_risk,
                    "reliable": sound,
                }
            )
        )
        if rows is not scores:
            chances = pd.DataFrame(found.probabilities, elpd.index, elpd.columns).stack()
            people.append(
                chances.reset_index(name="probability").assign(group=group, reliable=sound)
            )
    columns = ["participant", "group", "model", "probability", "reliable"]
    return pd.concat(frequencies, ignore_index=True), pd.concat(people, ignore_index=True)[columns]
