"""Tests against a coin, and group differences in real and simulated behaviour."""

import numpy as np
import pandas as pd
from scipy import stats

from flexfit.analyses.assessment import Assessment
from flexfit.analyses.design import Comparison
from flexfit.analyses.differences import welch
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.predictions import FREE, Checks, Predictions
from flexfit.analyses.section import Run
from flexfit.analyses.summaries import summarise


def compute(run: Run) -> Predictions:
    analysis, assessments = run.study.main, run.assessments()
    checks = Checks.stack(found.checks for found in assessments.values())
    scores = run.section(ModelComparison).participant_scores
    accuracy = checks.predictive_accuracy.groupby(["group", "model"])["accuracy"].mean()
    gaps = [
        simulated_differences(
            analysis.measured.behaviour,
            {group: found for (group, name), found in assessments.items() if name == model},
            model,
            analysis.comparisons,
        )
        for model in analysis.models
    ]
    trials, chance = analysis.trials(), analysis.trials().chance
    # Without one of these, free simulation must guess the feedback, and a miss may be the guess's.
    task_is_known = bool(run.study.config.task or trials.scored.any() or "paid" in trials.inputs)
    judged = checks.predicted_behaviour["method"].ne(FREE) | task_is_known
    return Predictions(
        **dict(checks) | {"predicted_behaviour": checks.predicted_behaviour.assign(judged=judged)},
        predictive_tests=chance_comparison(scores, chance).join(accuracy, on=["group", "model"]),
        participants_at_chance=at_chance(scores, chance),
        simulated_differences=pd.concat(gaps),
    ).map(analysis.tidy)


def _gain(scores: pd.DataFrame, chance: float) -> pd.Series:
    return scores["elpd"] - scores["answered"] * np.log(chance)


def chance_comparison(scores: pd.DataFrame, chance: float) -> pd.DataFrame:
    """Whether left-out participants are predicted better than by a guess, per group and model."""
    table = (
        _gain(scores, chance)
        .groupby([scores["group"], scores["model"]], sort=False)
        .agg(["mean", "sem", "size"])
    )
    p = stats.t.sf(table["mean"] / table["sem"], table["size"] - 1)
    sound = (
        (scores["converged"] & scores["reliable"]).groupby([scores["group"], scores["model"]]).all()
    )
    return (
        pd.DataFrame({"elpd_gain": table["mean"], "gain_se": table["sem"], "p": p})
        .assign(reliable=sound, above_chance=lambda rows: rows["reliable"] & (rows["p"] < 0.05))
        .reset_index()
    )


def at_chance(scores: pd.DataFrame, chance: float) -> pd.DataFrame:
    """Participants whom no model predicts better than a guess."""
    gains = scores.assign(elpd_gain=_gain(scores, chance))
    best = gains.groupby(["participant", "group"], as_index=False).agg(
        elpd_gain=("elpd_gain", "max"), reliable=("reliable", "all")
    )
    return best[best["elpd_gain"] <= 0]


def simulated_differences(
    behaviour: pd.DataFrame,
    groups: dict[str, Assessment],
    model: str,
    comparisons: list[Comparison],
) -> pd.DataFrame:
    """Observed group differences beside those of one model's free simulations."""
    rows = []
    for comparison in (c for c in comparisons if c.kind == "groups" and len(c.conditions) == 1):
        (condition,) = comparison.conditions
        first, second = comparison.groups
        draws = groups[first].simulated - groups[second].simulated
        draws = draws.dropna(axis=1, how="all").dropna()
        cell = behaviour[behaviour["condition"] == condition] if condition else behaviour
        for measure in [m for m, c in draws.columns if c == condition and m != "error_rate"]:
            a, b = (cell.loc[cell["group"] == group, measure].dropna() for group in (first, second))
            found = summarise(draws[measure, condition].to_numpy())
            observed, clear = a.mean() - b.mean(), welch(a, b).p < 0.05
            rows.append(
                {"contrast": comparison.name, "condition": condition, "measure": measure}
                | {"observed": observed, "observed_is_clear": clear}
                | {name: float(value) for name, value in found.items()}
                | {
                    "reproduced": bool(
                        found["hdi_low"] <= observed <= found["hdi_high"]
                        and (not clear or observed * found["mean"] > 0)
                    ),
                    "model": model,
                    "converged": groups[first].converged and groups[second].converged,
                }
            )
    return pd.DataFrame(rows)
