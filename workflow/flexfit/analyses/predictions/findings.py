"""Whether the headline models beat a guess, and where they miss the behaviour."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import bdtrc

from flexfit.analyses.behaviour.findings import subject
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.predictions import FREE, Predictions
from flexfit.analyses.section import Run
from flexfit.analyses.wording import cell
from flexfit.report.chapter import Finding, decimals, estimate, listed, number

WORST = 3  # misses that are spelt out


def findings(section: Predictions, run: Run) -> Iterator[Finding]:
    comparison, labels = run.section(ModelComparison), run.study.labels
    several = len(run.study.main.sizes) > 1
    pairs = [each for each in run.study.main.comparisons if each.kind == "groups"]
    task_is_known = section.predicted_behaviour["judged"].all()
    for name in comparison.headlined:
        own, label = section.of_model(name), labels[name]
        yield from _chance(comparison.of_headlines(own.predictive_tests), label, several)
        yield from _checks(comparison.of_headlines(own.predicted_behaviour), label, several)
        if task_is_known and len(gaps := own.simulated_differences):
            judged = [each.name for each in pairs if comparison.headline_of(each.groups) == name]
            yield from _missed_gaps(gaps[gaps["contrast"].isin(judged)], label)
    if not task_is_known:
        yield Finding(
            "Only one-step-ahead checks are counted. The data do not say what the other options "
            "would have paid, so free simulation may miss for that reason alone.",
            "detail",
        )
    guessers = section.participants_at_chance
    if len(guessers) and (count := guessers["reliable"].sum()):
        yield Finding(
            f"For {count} of the {run.study.main.sizes.sum()} participants, "
            f"{'no model predicts' if len(labels) > 1 else 'the model predicts no'} better than a "
            "guess. They are kept, and their estimates lean on their group's."
        )


def _chance(tests: pd.DataFrame, label: str, several: bool) -> Iterator[Finding]:
    for above, rows in tests.query("reliable").groupby("above_chance"):
        where = f" in {listed(rows['group'])}" if several else ""
        if not above:
            yield Finding(f"{label} predicts not clearly better than chance{where}.")
            continue
        span = " to ".join(sorted({f"{a:.0%}" for a in rows["accuracy"].agg(["min", "max"])}))
        yield Finding(
            f"{label} predicts left-out participants better than chance{where}. Its one-step-ahead "
            f"draws match {span} of the observed choices.",
            figure="predictions",
        )


def _checks(checks: pd.DataFrame, label: str, several: bool) -> Iterator[Finding]:
    """A model misses behaviour if more measures lie outside their 95% HDIs than chance explains."""
    checks = checks[checks["converged"] & checks["judged"] & (checks["measure"] != "error_rate")]
    if checks.empty:
        return
    failed = ~checks["observed"].between(checks["hdi_low"] - 1e-9, checks["hdi_high"] + 1e-9)

    def surprising(*by: str) -> bool:
        sets = failed.groupby([checks[column] for column in by])
        return bool((bdtrc(sets.sum() - 1, sets.size(), 0.05) * len(sets) < 0.05).any())

    # Both methods meet the same observed values, so their misses cannot be added up. Nor must one
    # group's misses be lost among the other groups' passes.
    misfit = surprising("method") or surprising("method", "group")
    verdict = "" if not failed.any() else " Chance alone explains that many misses."
    if misfit:
        verdict = (
            " A right model misses about one in twenty, so this one fails to reproduce some "
            "behaviour. Read its parameters with care."
        )
    yield Finding(
        f"In {(~failed).sum()} of {len(checks)} predictive checks, the observed behaviour lies "
        f"within {label}'s 95% HDI.{verdict}",
        figure="simulated_behaviour",
    )
    distance = (checks["observed"] - checks["mean"]).abs() / checks["sd"]
    for _, row in checks.loc[distance[failed & misfit].nlargest(WORST).index].iterrows():
        free = row["method"] == FREE
        yield Finding(
            f"{'Playing freely' if free else 'One step ahead'}, it puts {subject(row['measure'])}"
            f"{cell(row, several, ' in {}')} at {_against(row)}.",
            "detail",
            "simulated_behaviour" if free else "predicted_behaviour",
        )


def _missed_gaps(gaps: pd.DataFrame, label: str) -> Iterator[Finding]:
    missed = gaps[gaps["observed_is_clear"] & gaps["converged"] & ~gaps["reproduced"]]
    distance = (missed["observed"] - missed["mean"]).abs() / missed["sd"]
    if each := [
        f"{subject(row['measure'])} ({', '.join(row.filter(['contrast', 'condition']))}), where it "
        f"gives {_against(row)}"
        for _, row in missed.loc[distance.nlargest(WORST).index].iterrows()
    ]:
        more = f"; nor in {len(missed) - WORST} more" if len(missed) > WORST else ""
        yield Finding(
            f"Playing freely, {label} does not reproduce the groups' gap in "
            f"{'; nor in '.join(each)}{more}. Each gap is judged by its own interval, so even a "
            "right model misses some.",
            figure="simulated_behaviour",
        )


def _against(row: pd.Series) -> str:
    low, high = row["hdi_low"], row["hdi_high"]
    observed = number(row["observed"], decimals(high - low))
    return f"{estimate(row['mean'], low, high)} against an observed {observed}"
