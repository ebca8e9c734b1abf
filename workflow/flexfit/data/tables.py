"""The one reader for every table that users bring."""

import csv
import io
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from flexfit.data.cells import find_column, listing, name_key
from flexfit.data.files import is_litter
from flexfit.data.formats import SAVED, cell_text, read_saved
from flexfit.errors import FlexfitError, suggest

MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 50_000_000
MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
TITLE_ROWS = 100
# Given free choice, charset-normalizer takes short Western files for Urdu or Czech.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ("\t", ",", ";", "|", " ")
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}

type Rows = Callable[[], Iterator[list[str]]]

# jsPsych stores whole questionnaires and mouse tracks in one cell.
csv.field_size_limit(MAX_BYTES)
_name_key = lru_cache(maxsize=4096)(name_key)


def read_table(
    path: Path,
    wanted: Sequence[str],
    *,
    optional: Sequence[str] = (),
    header: Sequence[str] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """All columns of a table as stripped text, indexed by the row numbers that a user sees.

    The `wanted` columns must be there: they pick out the delimiter, sheet and header row. They
    and any `optional` ones come back under the spelling asked for. `header` names the columns of
    a file that has no header row. Empty cells are "", and `cells.to_numbers` reads numbers.
    """
    rows: Rows
    try:
        name, content = _read_bytes(path)
        if (suffix := Path(name).suffix.lower()) in SAVED:
            saved = read_saved(path, suffix, content)
            headers = {name: list(map(str, table.columns)) for name, table in saved.items()}
            chosen = _best(path, headers, wanted, "Keep one.")
            header, body = headers[chosen], saved[chosen].astype(object).to_numpy()
            rows, spaced = partial(_cell_rows, body), False
        elif suffix in _WORKBOOKS:
            rows, spaced = _choose_sheet(path, content, wanted, sheet), False
        else:
            rows, spaced = _choose_delimiter(path, content, wanted, header)
    except OSError as error:
        raise FlexfitError(f"{path}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, CalamineError, RuntimeError) as error:
        raise FlexfitError(f"{path} cannot be opened ({error}). Save it again as CSV.") from None
    start, found = (0, list(header)) if header else _find_header(rows, wanted)
    names = _name_columns(path, found, wanted, optional)
    table = _read_body(path, rows, start, found, exact=spaced or bool(header))
    table.columns = pd.Index(names, dtype=object)
    if blank := [n for n, was in zip(names, found, strict=True) if not was and not table[n].any()]:
        return table.drop(columns=blank)
    return table


def _read_bytes(path: Path) -> tuple[str, bytes]:
    if path.suffix.lower() != ".zip":
        _check_size(path, path.name, path.stat().st_size)
        return path.name, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not (m.is_dir() or is_litter(Path(m.filename)))]
        if len(members) != 1:
            raise FlexfitError(f"{path} holds {len(members)} files, not one table. Unpack it.")
        _check_size(path, members[0].filename, members[0].file_size)
        return members[0].filename, archive.read(members[0])


def _check_size(path: Path, name: str, size: int) -> None:
    packed = Path(name).suffix.lower() in {*_WORKBOOKS, *SAVED}
    limit = MAX_WORKBOOK_BYTES if packed else MAX_BYTES
    if size > limit:
        raise FlexfitError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
            "Save only the columns that you need, as CSV."
        )


def _choose_sheet(path: Path, content: bytes, wanted: Sequence[str], sheet: str | None) -> Rows:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is not None and sheet not in book.sheet_names:
        raise FlexfitError(f"{path} has no sheet {sheet!r}. {suggest(sheet, book.sheet_names)}")
    sheets: dict[str, Rows] = {}
    for name in book.sheet_names if sheet is None else [sheet]:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        if cells.end is None:
            continue
        if (cells.end[0] + 1) * (cells.end[1] + 1) > MAX_CELLS:
            raise FlexfitError(f"{path}: sheet {name!r} has over {MAX_CELLS:,} cells.")
        values = cells.to_python(skip_empty_area=False, preserve_errors=True)
        sheets[name] = partial(_cell_rows, values)
    if not sheets:
        raise FlexfitError(f"{path} is empty.")
    headers = {name: _find_header(rows, wanted)[1] for name, rows in sheets.items()}
    advice = "Name one sheet in the config (`trials_sheet` or `participants_sheet`)."
    return sheets[_best(path, headers, wanted, advice)]


def _best(path: Path, headers: dict[str, list[str]], wanted: Sequence[str], advice: str) -> str:
    """Which of a file's tables has the most of the wanted columns."""
    hits = {name: _hits(header, wanted) for name, header in headers.items()}
    if len(fitting := [name for name in hits if hits[name] == len(wanted)]) > 1:
        raise FlexfitError(f"{path}: {listing(fitting)} all have the columns needed. {advice}")
    return max(hits, key=hits.__getitem__)


def _cell_rows(cells: Iterable[Sequence[object]]) -> Iterator[list[str]]:
    return (list(map(cell_text, row)) for row in cells)


def _choose_delimiter(
    path: Path, content: bytes, wanted: Sequence[str], header: Sequence[str] | None
) -> tuple[Rows, bool]:
    """The file's rows, and whether runs of spaces divide their cells."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=99)
    # `.best()` goes by how natural the text looks, and garbles UTF-8 that is rich in symbols.
    reading = min(readings, key=lambda one: _ENCODINGS.index(one.encoding), default="\0")
    text = normalize("NFC", str(reading))
    if "\0" in text:
        raise FlexfitError(f"{path} is not a text table. Save it as CSV (UTF-8) or as .xlsx.")
    if not text.strip():
        raise FlexfitError(f"{path} is empty.")
    top = text[:1_000_000]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows = partial(_text_rows, top, delimiter, strict=False)
        if header:
            widths = [len(row) for row in islice(rows(), TITLE_ROWS)]
            return widths.count(len(header)), delimiter != " ", max(widths)
        found = _find_header(rows, wanted)[1]
        hits = _hits(found, wanted)
        return hits, delimiter != " " and (hits > 0 or len(found) > 1), len(found)

    present = [delimiter for delimiter in _DELIMITERS if delimiter in top and delimiter != " "]
    candidates = [*(present or [","]), *([" "] if " " in top else [])]
    best = max(candidates, key=merit) if len(candidates) > 1 else candidates[0]
    return partial(_text_rows, text, best, strict=True), best == " "


def _text_rows(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    # StringIO would hold four bytes for each character.
    stream = io.TextIOWrapper(io.BytesIO(text.rstrip("\x1a").encode()), encoding="utf-8-sig")
    lines = (line.expandtabs().strip() for line in stream) if delimiter == " " else stream
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _hits(row: Sequence[str], wanted: Sequence[str]) -> int:
    keys = set(map(_name_key, row))
    return sum(_name_key(name) in keys for name in wanted)


def _find_header(rows: Rows, wanted: Sequence[str]) -> tuple[int, list[str]]:
    """The number and cells of the first fullest row among those with the most wanted names."""
    best, merit = (0, list[str]()), (0, 0)
    try:
        for number, row in enumerate(islice(rows(), TITLE_ROWS), start=1):
            # R and pandas leave the first header empty, above the rows' names.
            here = (_hits(row, wanted), len(row) - row[1:].count("")) if any(row) else (0, 0)
            if here > merit:
                best, merit = (number, [cell.strip() for cell in row]), here
            # One name alone could be a line such as "participant: 7" above the real header.
            if merit[0] == len(wanted) > 1:
                break
    except csv.Error:
        pass  # Reading the body meets the same fault, and names its row.
    return best


def _name_columns(
    path: Path, found: list[str], wanted: Sequence[str], optional: Sequence[str]
) -> list[str]:
    names = [
        name if name and found.count(name) == 1 else f"{name} (column {place})".strip()
        for place, name in enumerate(found, start=1)
    ]
    problems = []
    for name in dict.fromkeys([*wanted, *optional]):
        alike = [column for column in found if _name_key(column) == _name_key(name)]
        if len(alike) > 1 and found.count(name) != 1:
            problems.append(f"{path} has {len(alike)} columns called {name!r}. Rename all but one.")
        elif alike:
            place = found.index(find_column(alike, name) or name)
            # A column that plays two roles keeps the first spelling.
            if names[place] == found[place] or not name:
                names[place] = name
        elif name in wanted:
            known = [column[:40] for column in found[:40] if column]
            problems.append(f"{path} has no column {name!r}. {suggest(name, known)}")
    if len(problems) == len(set(wanted)) > 1:
        problems[-1] += " If the file has no header, list its columns in data.header."
    if problems:
        raise FlexfitError(*problems)
    return names


def _read_body(path: Path, rows: Rows, start: int, header: list[str], exact: bool) -> pd.DataFrame:
    """The rows below the header. Unless `exact`, a row may leave off its last, empty cells."""
    width, number = len(header), 0
    most = min(MAX_ROWS + start, MAX_CELLS // max(width, 1))
    cells: list[str] = []
    numbers: list[int] = []
    ragged = []
    try:
        for number, raw in enumerate(rows(), start=1):
            # Interning stores each distinct text once, which keeps large tables small.
            row = list(map(sys.intern, map(str.strip, raw)))
            # Files that were joined end to end repeat their header.
            if number <= start or not any(row) or row == header:
                continue
            is_title = len(row) != width and (len(row) == 1 or row[0].startswith("#"))
            if is_title and not start and not numbers:  # above rows that have no header
                continue
            if number > most:
                raise FlexfitError(f"{path} has over {most - start:,} rows, which is the limit.")
            if len(row) != width:
                if any(row[width:]) or (exact and len(row) < width):
                    ragged.append(number)
                row = (row + [""] * width)[:width]
            cells += row
            numbers.append(number)
    except csv.Error as error:
        raise FlexfitError(f"{path}, row {number + 1}: a quote is stray ({error}).") from None
    if ragged:
        raise FlexfitError(
            f"{path}, row {listing(ragged)}: the cells do not line up with the {width} columns. "
            "Quote any value that holds the delimiter, and write NA for an absent one."
        )
    body = np.array(cells, dtype=object).reshape(len(numbers), width)
    index = pd.Index(np.array(numbers, dtype=int), name="row")
    return pd.DataFrame(body, index=index, dtype=object, copy=False)
