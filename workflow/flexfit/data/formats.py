"""Tables saved by MATLAB, R, SPSS, Stata and SAS, as rows of text."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from python_calamine import CellError

from flexfit.data.cells import find_column, listing
from flexfit.errors import FlexfitError


def cell_text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    # These programs store ID 7 as 7.0.
    return f"{cell:.15g}" if isinstance(cell, float) else normalize("NFC", str(cell))


def read_saved(
    path: Path, suffix: str, content: bytes, wanted: Sequence[str]
) -> tuple[list[str], list[list[str]]]:
    """The names and rows of the file's table, or of the one that has the `wanted` columns."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = READERS[suffix](io.BytesIO(content))
    except Exception as error:  # a damaged file fails in many ways, which no library lists
        advice = "CSV, or with `save -v7`" if suffix == ".mat" else "CSV"
        raise FlexfitError(f"{path} cannot be opened ({error}). Save it as {advice}.") from None
    tables = {name: table for name, table in found.items() if isinstance(table, pd.DataFrame)}
    if not tables:
        raise FlexfitError(f"{path} holds no table of named columns. Save one, or a CSV file.")
    hits = {
        name: sum(find_column(map(str, table.columns), column) is not None for column in wanted)
        for name, table in tables.items()
    }
    if len(fitting := [name for name in tables if hits[name] == len(wanted)]) > 1:
        raise FlexfitError(f"{path}: {listing(fitting)} all have the columns needed. Keep one.")
    table = tables[max(hits, key=hits.__getitem__)]
    rows = table.astype(object).itertuples(index=False, name=None)
    return list(map(str, table.columns)), [list(map(cell_text, row)) for row in rows]


def _matlab(stream: io.BytesIO) -> dict[str, Any]:
    from scipy.io import loadmat

    variables = loadmat(stream, simplify_cells=True)
    return _structs("", {name: v for name, v in variables.items() if not name.startswith("__")})


def _structs(name: str, fields: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """A table for each length of vector among a struct's fields, and those of the structs in it.

    A single value, such as the participant's ID, fills its column.
    """
    tables: dict[str, pd.DataFrame] = {}
    vectors: dict[int, dict[str, Any]] = {}
    singles = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            tables |= _structs(f"{name}{key}.", value)
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            tables[name + key] = pd.DataFrame(value, dtype=object).map(_empty_as_none)
        elif np.isscalar(value):
            singles[key] = value
        elif isinstance(value, np.ndarray) and value.ndim == 1 and not value.dtype.names:
            vectors.setdefault(len(value), {})[key] = list(map(_empty_as_none, value))
    return tables | {
        f"{name}({length} rows)": pd.DataFrame(columns | singles)
        for length, columns in vectors.items()
    }


def _empty_as_none(value: Any) -> Any:
    return None if isinstance(value, np.ndarray) and not value.size else value


def _r_object(stream: io.BytesIO) -> dict[str, Any]:
    import rdata

    return {"": rdata.read_rds(stream)}


def _r_workspace(stream: io.BytesIO) -> dict[str, Any]:
    import rdata

    return rdata.read_rda(stream)


def _statistical(kind: str) -> Callable[[io.BytesIO], dict[str, Any]]:
    def read(stream: io.BytesIO) -> dict[str, Any]:
        import pyreadstat

        return {"": getattr(pyreadstat, f"read_{kind}")(stream)[0]}

    return read


READERS = {
    ".mat": _matlab,
    ".rds": _r_object,
    ".rda": _r_workspace,
    ".rdata": _r_workspace,
    ".sav": _statistical("sav"),
    ".dta": _statistical("dta"),
    ".sas7bdat": _statistical("sas7bdat"),
}
