"""The results in plain words, claiming no more than the posteriors allow."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.section import Run
from flexfit.analyses.sorting_fit import SortingFit
from flexfit.report.chapter import Finding, estimate, listed
from flexfit.tasks.card_sorting.memory import PARAMETERS


def findings(section: SortingFit, _: Run) -> Iterator[Finding]:
    tables = section.own
    yield from _fit(tables.diagnostics)
    reliable = tables.diagnostics.group[tables.diagnostics.reliable]
    if reliable.empty:
        return
    yield _identification(tables.group_parameters[tables.group_parameters.group.isin(reliable)])
    if len(tables.contrasts) and tables.contrasts.reliable.any():
        yield from _differences(tables.contrasts)
    errors = tables.silencing.query("measure == 'TE'").set_index("group")["mean"][reliable]
    yield Finding(
        "Silencing inner speech (λ = 0) changes the fitted agents' total errors by "
        f"{listed(map('{:+.1f}'.format, [errors.min(), errors.max()]), 'to')}. This is the model's "
        "prediction, and no evidence that a group uses inner speech."
    )


def _named(groups: pd.Series) -> str:
    return "the sample" if list(groups) == ["all"] else listed(groups)


def _fit(diagnostics: pd.DataFrame) -> Iterator[Finding]:
    if misfits := _named(diagnostics.group[~diagnostics.fits]):
        yield Finding(
            f"No parameters of the inner-speech model fit {misfits}: no simulated agent comes "
            "close to those mean indices. Do not interpret those estimates or their contrasts.",
            "caution",
        )
    if sparse := _named(diagnostics.group[diagnostics.fits & ~diagnostics.reliable]):
        yield Finding(
            f"Too few simulations resemble {sparse} for a reliable posterior, so nothing is "
            "claimed from it. Raise card_sorting.simulations.draws, or narrow the ranges.",
            "caution",
        )
    if diagnostics.reliable.all():
        yield Finding("The inner-speech model fits every group's mean indices, within their error.")


def _identification(estimates: pd.DataFrame) -> Finding:
    known = estimates.groupby("parameter", sort=False).identified.sum().rename(PARAMETERS)
    total = estimates.group.nunique()
    found = [
        name + (f" in {'all' if count == total else f'{count} of'} {total} groups") * (total > 1)
        for name, count in known[known > 0].items()
    ]
    never = listed(known.index[known == 0], "or")
    return Finding(
        f"The indices identify {listed(found) or 'no parameter'}."
        + f" They do not identify {never}: each 95% interval spans over half the range."
        * bool(never)
    )


def _differences(contrasts: pd.DataFrame) -> Iterator[Finding]:
    credible = contrasts[contrasts.credible]
    yield Finding(
        f"Under the inner-speech model, {len(credible) or 'none'} of {len(contrasts)} differences "
        f"{'hold' if len(credible) > 1 else 'holds'} after allowing for all of them."
    )
    for row in credible.itertuples():
        yield Finding(
            f"{row.contrast}: {PARAMETERS[row.parameter]} is "
            f"{'higher' if row.mean > 0 else 'lower'}, with a difference of "
            f"{estimate(row.mean, row.hdi_low, row.hdi_high)}.",
            "effect",
            "contrasts",
        )
    allowed = []
    for name, rows in contrasts.query("reliable").groupby("parameter", sort=False):
        if not rows.credible.any():
            widest = rows[rows.simple][["hdi_low", "hdi_high"]].abs().max(axis=None)
            allowed.append(f"{widest:.2g} in {PARAMETERS[name]}")
        elif not rows.simple.all() and rows.simple[rows.credible].all():
            yield Finding(
                f"The data do not show that the gap in {PARAMETERS[name]} changes between strata.",
                "detail",
            )
    if allowed:
        yield Finding(
            "Where no difference holds, that is no evidence that there is none: the 95% HDIs "
            f"allow groups to differ by as much as {listed(allowed)}.",
            "detail",
        )
