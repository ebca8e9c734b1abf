"""The chance of reporting each planned difference."""

from collections.abc import Iterator

from flexfit.analyses.parameters import named
from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding


def findings(section: PowerAnalysis, run: Run) -> Iterator[Finding]:
    table, settings = section.power, run.study.config.power
    assert settings
    model = run.study.models[settings.model]
    claims = table[table["effect"] & (table["test"] == "report's claim")]
    for name, size in settings.effect.items():
        chances = (
            f"{r.rate:.0%} ({r.rate_low:.0%} to {r.rate_high:.0%}) "
            f"with {r.n_other} and {r.n_reference} people and {r.trials} trials"
            for r in claims[claims["parameter"] == name].itertuples()
        )
        yield Finding(
            f"A difference of {size:g} in {named(model, name)} would be reported with a chance of "
            f"{'; '.join(chances)}. The ranges are 95% intervals for the Monte Carlo error."
        )
