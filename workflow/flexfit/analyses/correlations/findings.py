"""Which correlations with scales hold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from flexfit.analyses.claims import RISK
from flexfit.analyses.correlations import RankCorrelations
from flexfit.analyses.section import Run
from flexfit.analyses.wording import cell, limits
from flexfit.report.chapter import MOST_NAMED, Finding, capital, counted, estimate

FIGURE = "scale_correlations"


def findings(section: RankCorrelations, run: Run) -> Iterator[Finding]:
    if (table := section.scale_correlations).empty or table["p"].isna().all():
        return
    holds = table["significant"] & (table["p"] * table["p"].count() < RISK["correlations"])
    rows = table.assign(holds=holds, **_interval(table)).dropna(subset="p").query("converged")
    found, rest = rows[rows["holds"]], rows[~rows["holds"]]
    for _, row in found.nsmallest(MOST_NAMED, "p").sort_index().iterrows():
        yield Finding(_sentence(row, run), "effect", "" if row["controlling_for"] else FIGURE)
    if len(found) > MOST_NAMED:
        yield Finding(f"In all, {len(found)} correlations hold. The table has the others.")
    if len(rest):
        reach = rest[["low", "high"]].abs().max(axis=1).groupby(rest["scale"], sort=False).max()
        yield Finding(
            f"Of {counted(len(rows), 'correlation')} with scales, "
            f"{'no other' if len(found) else 'none'} holds. "
            f"{'Among the rest, the' if len(found) else 'The'} 95% intervals rule out one stronger "
            f"than {limits(reach, str, 'with')}.",
            figure=FIGURE,
        )
    if count := rest["significant"].sum():
        yield Finding(
            f"The table calls {count} of these significant at the config's threshold. The findings "
            "ask for more, because they also allow for the tests of behaviour and parameters.",
            "detail",
        )


def _interval(table: pd.DataFrame) -> dict[str, pd.Series]:
    """By Fisher's z, whose variance for ranks is about (1 + ρ²/2)/(n − 3)."""
    controls = table["controlling_for"].map(lambda names: len(names.split(", ")) * bool(names))
    rho = table["rho"].clip(-0.9999, 0.9999)
    margin = 1.96 * np.sqrt((1 + rho**2 / 2) / (table["n"] - 3 - controls).clip(lower=1))
    return {"low": np.tanh(np.arctanh(rho) - margin), "high": np.tanh(np.arctanh(rho) + margin)}


def _sentence(row: pd.Series, run: Run) -> str:
    study = run.study
    where = cell(row, len(study.main.sizes) > 1, "in {}, ")
    variable = row["label"].lower()
    if model := study.models.get(row["model"]):
        quantity = model.quantities.get(row["variable"])
        meaning = f"{quantity.meaning} ({quantity.symbol})" if quantity else variable
        variable = f"{model.label}'s {meaning}"
    held = f", controlling for {row['controlling_for']}" if row["controlling_for"] else ""
    size = estimate(row["rho"], row["low"], row["high"], "95% CI", f"; n = {row['n']}")
    return capital(
        f"{where}people with a higher {row['scale']} tend to be "
        f"{'higher' if row['rho'] > 0 else 'lower'} in {variable}{held}: Spearman's ρ is {size}."
    )
