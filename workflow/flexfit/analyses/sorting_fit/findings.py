"""The results in plain words, claiming no more than the posteriors allow."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.section import Run
from flexfit.analyses.sorting_fit import SortingFit
from flexfit.report.chapter import Finding
from flexfit.tasks.card_sorting.memory import PARAMETERS


def findings(tables: SortingFit, _: Run) -> Iterator[Finding]:
    diagnostics = tables.diagnostics
    reliable = diagnostics.group[diagnostics.reliable]
    estimates, silencing = (
        table[table.group.isin(reliable)] for table in (tables.group_parameters, tables.silencing)
    )
    sentences = [
        *_fit(diagnostics),
        *_differences(tables.contrasts),
        *_identification(estimates),
        *_silencing(silencing[silencing.measure == "TE"]),
    ]
    return map(Finding, sentences)


def _named(groups: pd.Series | list[str]) -> str:
    return "the sample" if list(groups) == ["all"] else ", ".join(groups)


def _fit(diagnostics: pd.DataFrame) -> list[str]:
    sentences = []
    if misfits := _named(diagnostics.group[~diagnostics.fits]):
        sentences.append(
            f"No parameters within the ranges fit {misfits}: none of the simulated agents comes "
            "close to those mean indices. Do not interpret those estimates or their contrasts."
        )
    if sparse := _named(diagnostics.group[diagnostics.fits & ~diagnostics.reliable]):
        sentences.append(
            f"Too few simulations resemble {sparse} for a reliable posterior, so nothing is "
            "claimed from it. Raise card_sorting.simulations.draws, or narrow the ranges."
        )
    return sentences or [
        "The model fits: every group's mean indices are within sampling error of it."
    ]


def _differences(contrasts: pd.DataFrame) -> list[str]:
    if contrasts.empty or not contrasts.reliable.any():
        return []
    credible = contrasts[contrasts.credible]
    if credible.empty:
        return [
            f"No parameter differs credibly between groups once all {len(contrasts)} comparisons "
            "are allowed for. That does not show that the groups are alike."
        ]
    sentences = [
        f"{PARAMETERS[row.parameter]} is "
        + (
            f"{'higher' if row.simultaneous_low > 0 else 'lower'} in the first group of"
            if row.simple
            else "not equally far apart in both strata of"
        )
        + f" {row.contrast}: the difference is {row.mean:.2g} (simultaneous 95% interval "
        f"{row.simultaneous_low:.2g} to {row.simultaneous_high:.2g})."
        for row in credible.itertuples()
    ]
    if len(credible) < contrasts.reliable.sum():
        sentences.append(
            f"No other difference is credible, allowing for all {len(contrasts)} comparisons."
        )
    if not contrasts.simple.all():
        sentences += [
            f"The data do not show that the gap in {PARAMETERS[name]} changes between strata."
            for name, rows in credible.groupby("parameter", sort=False)
            if rows.simple.all()
        ]
    return sentences


def _identification(estimates: pd.DataFrame) -> list[str]:
    sentences = []
    for parameter, rows in estimates.groupby("parameter", sort=False):
        if not rows.identified.all():
            unknown = rows.group[~rows.identified]
            where = (
                "any reliably fitted group" if len(unknown) == len(rows) > 1 else _named(unknown)
            )
            sentences.append(
                f"The data do not identify {PARAMETERS[parameter]} in {where}: its 95% interval "
                "spans more than half of its range."
            )
    return sentences


def _silencing(errors: pd.DataFrame) -> list[str]:
    if errors.empty:
        return []
    extremes = errors.loc[list(dict.fromkeys([errors["mean"].idxmin(), errors["mean"].idxmax()]))]
    changes = " to ".join(
        f"{row.mean:+.1f} in {_named([row.group])} "
        f"(95% interval {row.hdi_low:.1f} to {row.hdi_high:.1f})"
        for row in extremes.itertuples()
    )
    return [
        f"Silencing inner speech (λ = 0) changes the fitted agents' total errors by {changes}. "
        "This is the model's prediction, and no evidence that a group uses inner speech."
    ]
