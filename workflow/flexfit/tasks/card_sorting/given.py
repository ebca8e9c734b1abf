"""Reads indices that were scored elsewhere: each person's, or each group's means and SDs."""

import numpy as np
import pandas as pd

from flexfit.config.card_sorting import CardSorting
from flexfit.data import cells
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows
from flexfit.errors import FlexfitError
from flexfit.tasks import INDICES

ROUNDING = 0.15  # how far three means printed to one decimal can be from adding up


def read_indices(
    config: CardSorting, rows: TrialRows, trials: pd.DataFrame, problems: Problems
) -> pd.DataFrame:
    """A column for each index that the files give. Summaries add `n` and, say, `CC_sd`."""
    procedure, of_groups = config.procedure, bool(config.summaries)
    named = {str(index): column for index, column in config.columns.indices.items()}
    stems = {index: named.get(index, index) for index in INDICES}
    names = {index: stem + "_mean" * of_groups for index, stem in stems.items()}
    most = {"CC": procedure.categories, "FMS": procedure.cards // (procedure.fms_after + 1)}

    def refuse(column: str, faulty: pd.Series, fault: str) -> None:
        problems.extend(cells.complain(text(column)[faulty], rows.locate, fault))

    def text(column: str) -> pd.Series:
        return rows[column] if rows.has(column) else pd.Series("", rows.table.index, name=column)

    def numbers(column: str, low: int, high: int, whole: bool = not of_groups) -> pd.Series:
        values = pd.Series(np.nan, rows.table.index)
        with problems.gathering():
            values = cells.to_numbers(text(column), rows.locate)
        valid = values.between(low, high) & ((values % 1 == 0) | (not whole))
        fault = f"expected a {'whole number' if whole else 'number'} from {low} to {high}."
        refuse(column, values.notna() & ~valid, fault)
        return values

    present = [index for index in INDICES if not cells.is_missing(text(names[index])).all()]
    lacking = [names[index] for index in named if not rows.has(names[index])]
    if lacking or not present:
        sought = cells.listing(lacking or names.values())
        raise FlexfitError(
            f"{rows.paths[0]}: no column among {sought} has values. "
            "Name yours in card_sorting.columns.indices."
        )
    found = pd.DataFrame({i: numbers(names[i], 0, most.get(i, procedure.cards)) for i in present})
    te, pe, npe = (found.get(index, np.nan * found[present[0]]) for index in ("TE", "PE", "NPE"))
    excess, tolerance = pe.fillna(0) + npe.fillna(0) - te, ROUNDING * of_groups + 1e-9
    fault = (
        "TE must be PE + NPE. Give raw counts, not percentages, standard scores or "
        "perseverative responses."
    )
    refuse(names["TE"], excess.where((pe + npe).isna(), excess.abs()) > tolerance, fault)
    found = found.assign(choice=1.0, outcome=1.0, correct_option=np.nan)  # as a trial has
    if not of_groups:
        refuse(config.columns.participant[0], rows.participant.duplicated(), "this ID repeats.")
        return found.assign(NPE=npe.fillna(te - pe), TE=te.fillna(pe + npe))

    for index in present:
        sd = f"{stems[index]}_sd"
        found[f"{index}_sd"] = numbers(sd, 0, most.get(index, procedure.cards))
        refuse(sd, found[index].notna() & cells.is_missing(text(sd)), "a mean needs its SD.")
    refuse(size := config.columns.n, cells.is_missing(text(size)), "give the group's size.")
    return found.assign(n=numbers(size, 2, 1_000_000, whole=True))
