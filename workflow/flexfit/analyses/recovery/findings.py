"""What this design cannot recover."""

from collections.abc import Iterator

from flexfit.analyses.recovery import Recoveries
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, listed


def findings(section: Recoveries, run: Run) -> Iterator[Finding]:
    study, recovery = run.study, section.recovery_parameters
    for name, rows in recovery[recovery["recovered"].eq(False)].groupby("model", sort=False):
        model = study.models[str(name)]
        worst = rows.groupby("parameter", sort=False)["correlation"].min()
        names = [
            f"{quantity.symbol} (r = {r:.2f})"
            for parameter, r in worst.items()
            if not (quantity := model.quantities[str(parameter)]).nuisance
        ]
        if names:
            yield Finding(
                f"This design cannot recover individual values of {model.label}'s "
                f"{listed(names, 'or')} well.",
                figure="recovery_parameters",
            )
    if len(study.models) > 1:
        table = section.recovery_models
        pairs = [
            f"{study.models[r.fitted].label} wins {r.wins} of {r.replicates} groups simulated from "
            f"{study.models[r.model].label}"
            + (f" as fitted to {r.group}" if table["group"].nunique() > 1 else "")
            for r in table[table["confused"]].itertuples()
        ]
        yield Finding(
            f"This design cannot reliably tell some models apart: {listed(pairs)}."
            if pairs
            else "In simulation, no model won a fifth or more of another model's replicates.",
            figure="recovery_models",
        )
