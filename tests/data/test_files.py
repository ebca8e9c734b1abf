import subprocess
import sys
from pathlib import Path

import pytest

from flexfit.config.data import Data
from flexfit.data.files import find_files, input_files
from flexfit.errors import FlexfitError


def test_fields_come_from_folders_and_names(write):
    for name in ["td/s2/s2_run-1.csv", "asd/s1/s1_run-2.csv", "asd/s1/s9_run-1.csv"]:
        write(name, "")
    assert list(find_files("{group}/{participant}/{participant}_run-{run}.csv").items()) == [
        (Path("asd/s1/s1_run-2.csv"), {"group": "asd", "participant": "s1", "run": "2"}),
        (Path("td/s2/s2_run-1.csv"), {"group": "td", "participant": "s2", "run": "1"}),
    ]


@pytest.mark.parametrize(
    "pattern",
    ["raw [v2]/s1.csv", "raw [v2]/*.csv", "**/*.csv", "*/s[0-9].csv", "./*/{participant}.csv"],
)
def test_brackets_wildcards_and_litter(write, pattern):
    for name in ["s1.csv", "~$s1.csv", "._s1.csv"]:
        write(f"raw [v2]/{name}", "")
    assert list(find_files(pattern)) == [Path("raw [v2]/s1.csv")]


def test_a_name_that_splits_two_ways_needs_a_constraint(write):
    path = write("sub_01_drug.csv", "")
    with pytest.raises(FlexfitError, match="both as"):
        find_files("{participant}_{session}.csv")
    found = find_files("{participant}_{session,[^_]+}.csv")
    assert found == {path: {"participant": "sub_01", "session": "drug"}}


def test_no_match_is_an_error(write):
    with pytest.raises(FlexfitError, match=r"No file matches \*\.csv"):
        find_files("*.csv")


def test_input_files_include_the_participants_table(write):
    paths = [write("a.csv", ""), write("b.csv", ""), write("people.tsv", "")]
    assert input_files(Data(trials="*.csv", participants="people.tsv")) == paths


def test_finding_files_does_not_import_pandas():
    code = "import sys, flexfit.data.files; assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_no_file_drops_out_for_the_case_of_its_name(write):
    paths = [write(name, "") for name in ("raw/S1_PRL.csv", "raw/s2_prl.CSV")]
    assert list(find_files("raw/s{participant}_prl.csv")) == paths
