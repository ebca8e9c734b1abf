import csv
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flexfit.data import tables
from flexfit.data.tables import read_table
from flexfit.errors import FlexfitError

EXPECTED = {"id": ["007", "NA"], "site": ["Zürich", "Besançon"]}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,site\n007,Zürich\nNA,Besançon", [2, 3]),
        ("ID;Site;;\r\n007;Zürich;;\r\n;;;\r\nNA;Besançon;;\r\n", [2, 4]),
        ("Study 1, by site\n\nid\tsite\n 007\tZürich \nNA\tBesançon\n", [4, 5]),
        ("  id   site\n 007 \t Zürich\n  NA   Besançon\n", [2, 3]),
        ('sep=,\r"id", "site"\r"007", "Zürich"\rNA,Besançon\r', [3, 4]),
        ("id,site\n007,Zürich\nid,site\nNA,Besançon", [2, 4]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_as_people_save_it(write, text, rows, encoding):
    table = read_table(write("t.csv", text.encode(encoding)), ["id", "site"])
    assert table.to_dict("list") == EXPECTED
    assert table.index.tolist() == rows


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    words=st.lists(st.text('aZ09,;"éüßñçÅø’€–对照группаα', min_size=1, max_size=8), min_size=1),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_unicode_label_survives(tmp_path_factory, words, delimiter, encoding):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    with path.open("w", newline="", encoding=encoding) as stream:
        csv.writer(stream, delimiter=delimiter).writerows([("id", "label"), *enumerate(words)])
    assert read_table(path, ["id"])["label"].tolist() == words


def test_workbook_sheets(write):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("people")
    for row in [["Title"], [], [None, "ID", "iq"], [None, 7, 99.5], [None, "007", None]]:
        sheet.append(row)
    book.save(path := write("t.xlsx", ""))
    table = read_table(path, ["id"])
    assert table.to_dict("index") == {4: {"id": "7", "iq": "99.5"}, 5: {"id": "007", "iq": ""}}
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(FlexfitError, match=r"people, people Copy all have .* Name one sheet"):
        read_table(path, ["id"])
    assert read_table(path, ["id"], sheet="people").equals(table)


def test_zip_of_one_table(write):
    with zipfile.ZipFile(path := write("t.zip", ""), "w") as archive:
        archive.writestr("t.csv", "id,site\n007,Zürich\nNA,Besançon")
        archive.writestr("__MACOSX/._t.csv", "x")
    assert read_table(path, ["id"]).to_dict("list") == EXPECTED


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "   "])
def test_no_header(write, delimiter):
    path = write("t.dat", f"007{delimiter}Zürich\nNA{delimiter}Besançon\n")
    table = read_table(path, ["id"], header=["id", "site"])
    assert (table.to_dict("list"), table.index.tolist()) == (EXPECTED, [1, 2])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "id,sites / 1,a", "no column 'site'. Did you mean 'sites'"),
        ("t.csv", "id,site / 1,a / 2,b,c", "row 3: the cells do not line up"),
        ("t.csv", "id site iq / 1 99", "row 2: the cells do not line up"),
        ("t.csv", 'id,site / 1,"a / 2,b', "row 2: a quote is stray"),
        ("t.csv", "id,site,site / 1,a,b", "2 columns called 'site'"),
        ("t.csv", "", "is empty"),
        ("t.bin", b"MATLAB\x00\x01\x81\xff", "not a text table"),
        ("t.xlsx", "id,site", "cannot be opened"),
        ("t.zip", "id,site", "cannot be opened"),
    ],
)
def test_refusals(write, name, content, message):
    with pytest.raises(FlexfitError, match=message):
        read_table(write(name, content), ["id", "site"])


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_CELLS"])
def test_limits(write, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 4)
    with pytest.raises(FlexfitError, match="limit"):
        read_table(write("t.csv", "id,site" + " / 1,a" * 5), ["id"])


def test_utf8_rich_in_symbols_and_with_loose_accents(write):
    table = read_table(write("t.csv", "id,outcome" + " / Zoe\u0308,−1" * 30), ["id"])
    assert table.drop_duplicates().to_numpy().tolist() == [["Zoë", "−1"]]
