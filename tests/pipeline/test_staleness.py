"""Nothing stale, damaged or withdrawn is trusted or left behind."""

import json
import shutil

import pytest
import xarray as xr
from studies import SHORT, Study

from flexfit.errors import FlexfitError
from flexfit.files import fetch, keep
from flexfit.pipeline import code
from flexfit.pipeline.jobs import fit_model
from flexfit.pipeline.jobs.check_study import check_study


def only_group_a(study):
    study.config |= {"models": [{"name": "other", "base": "cu"}], "groups": {"by": ["arm"]}}
    dropped = study.people.query("arm == 'b'")["participant"]
    study.config["data"]["exclude"] = dict.fromkeys(dropped, "dropped")


@pytest.mark.parametrize("cleared", ["nothing", "work", "outputs"])
def test_a_dropped_group_and_model_vanish_and_the_users_files_stay(study, cleared):
    results = study.folder / "results"
    (mine := results / "figures/mine.png").write_text("mine")
    if cleared == "work":
        shutil.rmtree(results / "work")
    elif cleared == "outputs":
        study.run("--delete-all-output")
    only_group_a(study)
    study.config |= {} if cleared == "nothing" else {"sampling": SHORT}
    study.build()
    tables = study.tables()
    assert "contrasts" not in tables and "a − b" not in study.report()
    for table in tables.values():
        assert set(table.get("group", "a")) == {"a"}
        assert set(table.get("model", ["other"])) == {"other"}
    assert [path.name for path in results.glob("fits/*")] == ["a.other.nc"]
    assert len(list(results.glob("work/fits/*"))) == 1
    assert not list(results.glob("figures/*_cu.*")) and mine.exists()


def holders(folder, text):
    """The files that have the text in their path or their bytes."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name
        for name, path in paths.items()
        if text in name or (path.is_file() and text.encode() in path.read_bytes())
    }


def test_nothing_of_a_withdrawn_participant_remains(tmp_path):
    study = Study(tmp_path, groups=("a",), regressors=True, sampling=SHORT)
    del study.config["groups"]
    names = {"sim0001": "Deleted", "sim0002": "Excluded", "sim0003": "Unlisted"}
    study.trials, study.people = (
        t.replace({"participant": names}) for t in (study.trials, study.people)
    )
    study.people["note"] = "private" + study.people["participant"]
    study.trials["remark"] = "private" + study.trials["participant"]
    study.build()
    results = tmp_path / "results"
    assert {name.split("/")[0] for name in holders(results, "Deleted")} >= {"work", "regressors"}
    assert holders(results, "privateUnlisted")
    before = set(results.glob("work/[!p]*/*.*"))

    study.trials = study.trials.query("participant not in ('Deleted', 'Unlisted')")
    study.people = study.people.query("participant != 'Deleted'")
    study.config["data"]["exclude"] = {"Excluded": "withdrew"}
    study.build()
    assert not holders(results, "Deleted") and not any(path.exists() for path in before)
    for person in ("Excluded", "Unlisted"):
        assert not holders(results, f"private{person}")
        # The ID alone stays, with the reason why it is left out.
        left = {name for name in holders(results, person) if "plans/" not in name}
        assert left <= {"tables/exclusions.csv", "config.used.yaml"}


def test_check_marks_the_report_and_leaves_no_earlier_table(study):
    only_group_a(study)
    work = study.plan(store=True).work
    check_study(work, work.folder / "summary")
    assert set(study.tables()) == {"behaviour", "exclusions", "participant_notes"}
    assert study.report().count("Out of date.") == 1 and "a − b" in study.report()
    assert len(list(work.folder.glob("fits/*"))) == 2  # in case the edit was a slip


def test_a_run_that_fails_on_its_config_marks_the_report_until_one_succeeds(study):
    study.run("--dry-run", "--config", "modles=cu", succeeds=False)
    assert "Out of date." not in study.report()
    study.run("--config", "modles=cu", succeeds=False)
    assert "Out of date." in study.report()
    study.build()
    assert "Out of date." not in study.report()


@pytest.mark.parametrize(
    ("folder", "job"),
    [
        ("fits", "fit_model"),
        ("scores", "score_model"),
        ("regressors", "predict_choices"),
    ],
)
@pytest.mark.parametrize("damage", ["a bit", "cut short", "swapped"])
def test_a_damaged_product_is_made_again(study, folder, job, damage):
    path, other = (study.folder / "results/work" / folder).iterdir()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes({"a bit": content, "cut short": b"", "swapped": other.read_bytes()}[damage])
    assert study.lacking() == {"check_study": 1, job: 1, "write_report": 1}


def test_a_damaged_plan_is_made_again_without_a_refit(study):
    work = study.plan().work
    work.study_file.write_bytes(b"?")
    assert len(study.plan(store=True).work.study.main.cohort.participants) == 12
    assert "fit_model" not in study.lacking()


def test_a_damaged_validation_is_not_dropped_from_the_report(study):
    for path in study.plan().sections_for("prior_checks"):
        path.write_bytes(b"?")
    assert study.planned()["make_section"] == 1


def test_damage_during_a_run_stops_the_job_that_reads_it(tmp_path):
    keep(1.0, path := tmp_path / "product")
    path.write_bytes(path.read_bytes().replace(b"\xf0", b"\xf1"))
    with pytest.raises(FlexfitError, match="product is damaged"):
        fetch(path)


def test_the_report_names_the_versions_that_made_the_fits(study, monkeypatch):
    now = code.versions()
    monkeypatch.setattr(fit_model, "versions", lambda: now | {"numpy": "0.1"})
    work = study.plan().work
    for path in work.folder.glob(f"*/{work.jobs['main_fits']['a', 'cu']}*"):
        path.unlink()
    (published := study.folder / "results/fits/a.cu.nc").unlink()
    study.build()
    assert f"numpy 0.1 and {now['numpy']}" in study.report()
    with xr.open_datatree(published, engine="h5netcdf") as fit:
        assert json.loads(fit.attrs["versions"])["numpy"] == "0.1"


def test_thousands_of_exclusions(tmp_path):
    study = Study(tmp_path)
    ids = [f"sub-{number:05}" for number in range(2500)]
    extra = study.trials.iloc[[0] * len(ids)].assign(participant=ids)
    study.trials = extra.merge(study.trials, how="outer")
    reason = "withdrew consent after the second visit, by a letter to the study's office"
    study.config["data"]["exclude"] = dict.fromkeys(ids, reason)
    study.save()
    study.run("check")
    assert len(study.tables()["exclusions"]) == 2500
