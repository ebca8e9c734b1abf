"""Which model is best in each stratum, how surely, and whether its groups agree."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, capital, estimate, listed


def findings(section: ModelComparison, run: Run) -> Iterator[Finding]:
    if len(labels := run.study.labels) < 2:
        return
    strata = section.stratum_ranking.groupby("stratum", sort=False)
    for stratum, rows in strata:
        where = f"in {stratum}, " if len(strata) > 1 else ""
        yield Finding(capital(where + _verdict(rows, labels)), figure="model_scores")
        (headline,) = rows["model"][rows["headlined"]]
        groups = section.headline_models.query("stratum == @stratum")["group"]
        own = section.model_weights[section.model_weights["group"].isin(groups)]
        worse = own[(own["model"] == headline) & ~own["tied"] & own["reliable"]]["group"]
        for group, model in own[own["best"] & own["group"].isin(worse)][["group", "model"]].values:
            text = f"In {group} alone, {labels[model]} is clearly better than {labels[headline]}."
            yield Finding(text, "detail")


def _verdict(ranking: pd.DataFrame, labels: dict[str, str]) -> str:
    ranking = ranking.sort_values("elpd", ascending=False)
    names = ranking["model"].map(labels)
    headline = names[ranking["headlined"]].iloc[0]
    if not ranking["reliable"].all():
        return (
            "no model is declared best, because a fit or its score failed a check. "
            f"The findings use {headline}, on scores that are in doubt."
        )
    lead, margin = -ranking["elpd_diff"].iloc[1], 2 * ranking["diff_se"].iloc[1]
    size = estimate(lead, lead - margin, lead + margin, "±2 SE:")
    if ranking["tied"].sum() == 1:
        return (
            f"the {headline} model predicts left-out participants clearly best. "
            f"Its score (elpd) leads that of the next, {names.iloc[1]}, by {size}."
        )
    why = "" if headline == names.iloc[0] else ", which is best over all strata"
    return (
        f"the data cannot tell {listed(names[ranking['tied']])} apart: {names.iloc[0]}'s score "
        f"(elpd) leads {names.iloc[1]}'s by {size}. The findings use {headline}{why}."
    )
