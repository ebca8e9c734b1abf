"""The chance of reporting each planned difference."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.parameters import named
from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, listed


def findings(section: PowerAnalysis, run: Run) -> Iterator[Finding]:
    settings = run.study.config.power
    assert settings
    model, table = run.study.models[settings.model], claims(section, run).query("effect")
    for (name, where), rows in table.groupby(["parameter", "where"], sort=False):
        given = settings.effect[str(name)]
        sizes = given if isinstance(given, dict) else {"": given}
        size = listed(f"{size:g}{level and f' in {level}'}" for level, size in sizes.items())
        chances = (
            f"{r.rate:.0%} ({r.rate_low:.0%} to {r.rate_high:.0%}) "
            f"with {r.n_other} and {r.n_reference} people and {r.trials} trials"
            for r in rows.itertuples()
        )
        yield Finding(
            f"If the groups' {named(model, str(name))} differs by {size}, the report would state a "
            f"difference{where and f' ({where})'} with a chance of {'; '.join(chances)}.",
            figure="power",
        )
    yield Finding("The ranges are 95% intervals for the simulation's own error.")


def claims(section: PowerAnalysis, run: Run) -> pd.DataFrame:
    """The report's own test of the planted parameters, and `where` among the conditions."""
    table, settings = section.power, run.study.config.power
    assert settings
    rows = table[(table["test"] == "report's claim") & table["parameter"].isin(settings.effect)]
    return rows.assign(where=rows.get("condition", ""))
