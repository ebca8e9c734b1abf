"""Whether the models beat a coin, and where they miss the behaviour."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import bdtrc

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.predictions import Predictions
from flexfit.analyses.section import Run
from flexfit.models.cards import Model
from flexfit.report.chapter import Finding, listed
from flexfit.tasks.bandits import MEASURES


def findings(section: Predictions, run: Run) -> Iterator[Finding]:
    comparison = run.section(ModelComparison)
    yield from _chance(section.predictive_tests, comparison.best)
    yield from _failed_checks(section.predicted_behaviour.merge(comparison.best))
    if len(section.simulated_differences):
        yield from _missed_gaps(
            section.simulated_differences, run.study.models[comparison.headline]
        )
    guessers = section.participants_at_chance
    if len(guessers) and (count := guessers["reliable"].sum()):
        yield Finding(
            f"For {count} of the {run.study.main.sizes.sum()} participants, no model "
            "predicts better than a coin. They are kept, and their estimates lean on their group's."
        )


def _chance(tests: pd.DataFrame, best: pd.DataFrame) -> Iterator[Finding]:
    tests = tests.merge(best).query("reliable")
    if len(poor := tests["group"][~tests["above_chance"]]):
        yield Finding(
            f"Even the best-scoring model is not clearly better than chance in {listed(poor)}."
        )
    if len(good := tests[tests["above_chance"]]):
        span = " to ".join(sorted({f"{a:.0%}" for a in good["accuracy"].agg(["min", "max"])}))
        where = (
            ""
            if len(best) == 1
            else " in every group"
            if len(good) == len(best)
            else f" in {listed(good['group'])}"
        )
        yield Finding(
            f"The best-scoring model predicts left-out participants better than chance{where}. "
            f"Its one-step-ahead draws match {span} of the observed choices."
        )


def _failed_checks(checks: pd.DataFrame) -> Iterator[Finding]:
    """Says so if more observed measures lie outside their 95% HDIs than chance explains."""
    checks = checks[checks["converged"] & (checks["measure"] != "error_rate")]
    failed = ~checks["observed"].between(checks["hdi_low"] - 1e-9, checks["hdi_high"] + 1e-9)

    def surprise(failures: pd.Series) -> float:
        return bdtrc(failures.sum() - 1, len(failures), 0.05)

    # One group's failures must not be lost among the other groups' passes.
    by_group = failed.groupby(checks["group"]).agg(surprise)
    if surprise(failed) < 0.05 or (by_group * len(by_group) < 0.05).any():
        measures = checks["measure"][failed].value_counts().index.map(MEASURES).str.lower()
        groups = list(checks["group"][failed].unique())
        yield Finding(
            f"The best-scoring model fails {failed.sum()} of {len(checks)} predictive checks: the "
            f"observed value lies outside its 95% HDI for {listed(measures)}"
            f"{'' if groups == ['all'] else f' in {listed(groups)}'}. A right model fails about "
            "one in twenty, so this one misses some behaviour. Read its parameters with care."
        )


def _missed_gaps(simulated: pd.DataFrame, headline: Model) -> Iterator[Finding]:
    clear = simulated[
        (simulated["model"] == headline.name)
        & simulated["observed_is_clear"]
        & simulated["converged"]
    ]
    if len(missed := clear[~clear["reproduced"]]):
        places = missed.filter(["contrast", "condition"]).agg(", ".join, axis=1)
        names = missed["measure"].map(MEASURES).str.lower() + " (" + places + ")"
        yield Finding(
            f"Playing freely, {headline.label} does not reproduce the observed gap in "
            f"{listed(names, 'or')}. Each gap is judged by its own 95% interval, so even a "
            "right model misses some."
        )
