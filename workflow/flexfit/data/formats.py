"""Tables saved by MATLAB, R, SPSS, Stata and SAS."""

import io
import warnings
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from python_calamine import CellError

from flexfit.errors import FlexfitError

SAVED = {".mat", ".rds", ".rda", ".rdata", ".sav", ".dta", ".sas7bdat"}


def cell_text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    # These programs store ID 7 as 7.0.
    return f"{cell:.15g}" if isinstance(cell, float) else normalize("NFC", str(cell))


def read_saved(path: Path, suffix: str, content: bytes) -> dict[str, pd.DataFrame]:
    """The file's tables, by name."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = _variables(suffix, io.BytesIO(content))
    except Exception as error:  # a damaged file fails in many ways, which no library lists
        advice = "CSV, or with `save -v7`" if suffix == ".mat" else "CSV"
        raise FlexfitError(f"{path} cannot be opened ({error}). Save it as {advice}.") from None
    tables = {name: table for name, table in found.items() if isinstance(table, pd.DataFrame)}
    if not tables:
        raise FlexfitError(f"{path} holds no table of named columns. Save one, or a CSV file.")
    return tables


def _variables(suffix: str, stream: io.BytesIO) -> dict[str, Any]:
    # Each library is slow to import, and few studies need any.
    if suffix == ".mat":
        from scipy.io import loadmat

        variables = loadmat(stream, simplify_cells=True)
        return _structs("", {name: v for name, v in variables.items() if not name.startswith("__")})
    if suffix.startswith(".r"):
        import rdata

        return {"": rdata.read_rds(stream)} if suffix == ".rds" else rdata.read_rda(stream)
    import pyreadstat

    return {"": getattr(pyreadstat, f"read_{suffix[1:]}")(stream)[0]}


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
