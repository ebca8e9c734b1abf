"""Group differences outside the parameters: in the task, and in real and simulated behaviour."""

import numpy as np
import pandas as pd

from flexfit.behaviour.choices import Choices
from flexfit.contrasts.comparisons import Comparison
from flexfit.statistics.differences import welch
from flexfit.summaries import summarise
from flexfit.tables import Tables

TOLERATED = 0.1  # relative difference in a feature of the task


def task_differences(
    trials: pd.DataFrame, comparisons: list[Comparison], adaptive: bool
) -> pd.DataFrame:
    """Features of the task that differ clearly between contrasted groups.

    In an adaptive task, length and reversals follow from performance, so they are not compared.
    """
    choices = Choices.from_trials(trials)
    rewarded_as_expected = choices.correct[0] == choices.won[0]
    per_trial = {
        "trials": 1,
        "reversals": choices.reversal[0],
        "feedback reliability": np.where(choices.scored[0], rewarded_as_expected, np.nan),
    }
    people = pd.DataFrame(per_trial).groupby([trials["group"], trials["participant"]])
    features = people.agg({"trials": "sum", "reversals": "sum", "feedback reliability": "mean"})
    rows = []
    for name, groups in {c.name: c.groups for c in comparisons if c.kind == "groups"}.items():
        for feature in features.columns[2:] if adaptive else features.columns:
            first, second = (features.loc[group, feature].dropna() for group in groups)
            gap = abs(first.mean() - second.mean())
            noise = np.hypot(first.sem(), second.sem())
            if gap > TOLERATED * max(first.mean(), second.mean()) and gap > 3 * noise:
                rows.append((name, feature, first.mean(), second.mean()))
    return pd.DataFrame(rows, columns=["contrast", "feature", "first", "second"])


def simulated_differences(
    behaviour: pd.DataFrame, simulated: Tables, comparisons: list[Comparison]
) -> pd.DataFrame:
    """Observed group differences beside those of one model's free simulations.

    `simulated` holds each group's draws, with columns by measure and condition.
    """
    rows = []
    for comparison in (c for c in comparisons if c.kind == "groups" and len(c.conditions) == 1):
        (condition,) = comparison.conditions
        first, second = comparison.groups
        draws = (simulated[first] - simulated[second]).dropna(axis=1, how="all").dropna()
        cell = behaviour[behaviour["condition"] == condition]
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
                    )
                }
            )
    return pd.DataFrame(rows)
