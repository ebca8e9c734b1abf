"""Finds and checks the columns of indices that were scored elsewhere."""

import pandas as pd

from flexfit.config.card_sorting import CardSorting, Procedure
from flexfit.data import cells
from flexfit.errors import FlexfitError
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.records import Records


def index_columns(config: CardSorting) -> dict[str, str]:
    return {index: index for index in INDICES} | {
        str(index): column for index, column in config.columns.indices.items()
    }


def present_indices(records: Records, names: dict[str, str]) -> dict[str, str]:
    """The indices that the files give, with their columns."""
    rows = records.rows
    present = {i: c for i, c in names.items() if c in rows and not cells.is_missing(rows[c]).all()}
    if not present:
        raise FlexfitError(
            f"{rows.index[0]}: no column among {cells.listing(names.values())} has values. "
            "Name yours in card_sorting.columns.indices."
        )
    return present


def largest(index: str, procedure: Procedure) -> int:
    limits = {"CC": procedure.categories, "FMS": procedure.cards // (procedure.fms_after + 1)}
    return limits.get(index, procedure.cards)


def check_totals(
    records: Records, scores: pd.DataFrame, names: dict[str, str], tolerance: float
) -> None:
    if "TE" in scores:
        parts = scores.reindex(columns=["PE", "NPE"])
        excess = parts.sum(axis=1) - scores.TE
        off = excess.where(parts.isna().any(axis=1), excess.abs()) > tolerance + 1e-9
        fault = (
            "TE must be PE + NPE. Give raw counts, not percentages, standard scores or "
            "perseverative responses."
        )
        records.refuse(names["TE"], off, fault)
