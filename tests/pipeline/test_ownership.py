"""flexfit writes over, and removes, only what it wrote."""

import json
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import LEARNERS, TASK
from studies import Study

from flexfit.cli import simulate
from flexfit.errors import FlexfitError
from flexfit.pipeline.results import LEDGER, Ledger, Results

NAMES = st.sampled_from(["report.html", "tables/a.csv", "tables/b.csv", "fits/x/a.nc"])


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and p.name != LEDGER)
    files = {p.relative_to(folder).as_posix(): p.read_text() for p in paths}
    return {name: text for name, text in files.items() if not name.startswith("work/")}


def publish(folder, files):
    with (results := Results(folder)).staging() as staged:
        write(staged, files)
        results.publish(staged, Ledger())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["run", "user", "clear"]), st.sets(NAMES)), max_size=6))
def test_no_order_of_runs_and_edits_loses_a_users_file(tmp_path_factory, steps):
    folder, users, ours = tmp_path_factory.mktemp("results"), {}, {}
    for number, (who, names) in enumerate(steps):
        files = dict.fromkeys(names, f"{who} {number}")
        if who == "user":
            write(folder, files)
            users |= files
        elif who == "clear":
            shutil.rmtree(folder / "work", ignore_errors=True)
        elif users.keys() & (files | ours):
            with pytest.raises(FlexfitError, match="will not write over them"):
                publish(folder, files)
        else:
            publish(folder, ours := files)
        assert contents(folder) == ours | users


def test_publishing_that_is_cut_short_at_any_file_can_be_repeated(tmp_path):
    old, new = {"tables/a.csv": "1", "tables/b.csv": "1"}, {"tables/a.csv": "2", "fits/c.nc": "2"}
    for last in range(4):
        publish(tmp_path, old)
        calls, real = count(), Path.replace

        def replace(path, target, calls=calls, last=last, real=real):
            if next(calls) == last:
                shutil.copy(path, path.with_name(".partial-0123abcd-killed"))
                raise InterruptedError
            return real(path, target)

        with patch.object(Path, "replace", replace), pytest.raises(InterruptedError):
            publish(tmp_path, new)
        publish(tmp_path, {"tables/d.csv": "3"})
        assert contents(tmp_path) == {"tables/d.csv": "3"}


@pytest.mark.parametrize(
    "name", ["report.html", "config.used.yaml", "tables/behaviour.csv", LEDGER]
)
def test_a_file_in_the_way_stops_the_run_before_any_job(tmp_path, name):
    study = Study(tmp_path)
    write(tmp_path / "results", {name: "<main>mine"})
    with pytest.raises(FlexfitError, match=name):
        study.plan(store=True)
    with suppress(FlexfitError):
        Results(tmp_path / "results").mark_out_of_date()
    assert [p.read_text() for p in tmp_path.glob("results/**/*.*")] == ["<main>mine"]


def test_snakemake_does_not_delete_a_report_that_the_user_has_edited(study):
    write(study.folder, {"results/report.html": "mine"})
    assert "report.html, which flexfit did" in study.run("--delete-all-output", succeeds=False)
    assert study.report() == "mine"


def test_the_study_folder_itself_can_hold_the_results(study, finished):
    shutil.move(study.folder / "results/work", study.folder)
    names = ("tables/mine.csv", "work/summary.txt", "work/study.pickle", "work/fits/mine.nc")
    write(study.folder, mine := dict.fromkeys((*names, "work/logs/check.log"), "mine"))
    study.config["results"] = "."
    study.build()
    assert study.numbers(".") == finished.numbers() | {"mine.csv": b"mine"}
    assert {name: (study.folder / name).read_text() for name in mine} == mine


@pytest.mark.parametrize("link", ["to the results", "in the results", "a results folder"])
def test_an_input_behind_a_link_is_refused(tmp_path, link):
    study, tables = Study(tmp_path), tmp_path / "results/tables"
    trials = shutil.copy(tmp_path / "trials.csv", tmp_path / "data/groups.csv")
    tables.parent.mkdir()
    if link == "a results folder":
        tables.symlink_to(tmp_path / "data")
    elif link == "in the results":
        tables.mkdir()
        (trials := tables / "groups.csv").symlink_to(tmp_path / "data/groups.csv")
    else:
        tables.mkdir()
        (trials := tmp_path / "link.csv").symlink_to(shutil.copy(tmp_path / "trials.csv", tables))
    study.config["data"]["trials"] = str(trials)
    with pytest.raises(FlexfitError, match="flexfit writes its results there"):
        study.plan()


def test_simulating_does_not_write_over_other_data(tmp_path):
    group = {"labels": {"arm": "a"}, "size": 3, "model": "cu", "parameters": LEARNERS}
    design = json.dumps({"task": TASK, "groups": [group]})
    write(tmp_path, {"design.yaml": design, "simulated_participants.csv": "mine"})
    before = contents(tmp_path)
    with pytest.raises(FlexfitError, match=r"simulated_participants\.csv holds other data"):
        simulate(tmp_path / "design.yaml")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("receipt", ["published", "outdated"])
def test_a_folder_that_0_2_0_wrote_is_taken_over(study, finished, receipt):
    results, key = study.folder / "results", "0123456789abcdef"
    (results / LEDGER).unlink()
    (results / "references.bib").unlink()  # 0.2.0 wrote none
    gone = ["tables/old.csv", "regressors/cu/sub-9/beh/events.tsv"]
    work = ["work/study.pickle", "work/logs/check.log", f"work/fits/{key}.nc"]
    write(results, dict.fromkeys(gone + work, "old"))
    listed = [p for p in results.glob("[tfr]*/**/*") if p.is_file()]
    said = {"files": [p.relative_to(results).as_posix() for p in listed], "cautions": []}
    write(results, {f"work/{receipt}-{key}.json": json.dumps(said)})
    write(results, {f"work/manifest-{key}.json": '{"checked_tables": ["behaviour.csv"]}'})
    write(results, mine := dict.fromkeys(["figures/mine.png", "work/notes.txt"], "mine"))

    os.utime(edited := results / "tables/contrasts.csv", (2**32, 2**32))
    with pytest.raises(FlexfitError, match=r"holds tables/contrasts\.csv, which"):
        study.plan()
    edited.unlink()
    study.build()
    assert study.numbers() == finished.numbers() and not list(results.glob("work/*.json"))
    assert not any((results / name).exists() for name in (*work, "regressors"))
    assert {name: (results / name).read_text() for name in mine} == mine
