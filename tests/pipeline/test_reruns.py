import os
import shutil
from contextlib import chdir

import pytest
from studies import Study

from flexfit.locations import bundled
from flexfit.pipeline.plan import plan_run


def test_nothing_is_redone_without_a_change(study):
    assert "Nothing to be done" in study.run()
    shutil.rmtree(study.folder / ".snakemake")
    assert "Nothing to be done" in study.run()


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({"models": ["cu", "rw"]}, 2),
        ({"models": [{"name": "cu", "parameters": {"eta": {"sigma_scale": 0.5}}}]}, 2),
        ({"seed": 2}, 2),
        ({"models": [{"name": "renamed", "base": "cu"}]}, 0),
        ({"mixed_models": True, "groups": {"by": ["arm"], "contrast": {"arm": ["b", "a"]}}}, 0),
    ],
)
def test_a_config_change_refits_only_what_it_touches(study, change, fits):
    study.config |= change
    study.save()
    jobs = study.planned()
    assert (jobs["fit_model"], jobs["write_report"]) == (fits, 1)


def test_a_new_group_is_the_only_one_fitted(study, tmp_path):
    larger = Study(tmp_path / "larger", groups=("a", "b", "c"))
    # The new group's IDs sort first, so every later row moves.
    study.trials, study.people = (
        t.replace({"participant": {"sim001([3-8])": r"new\1"}}, regex=True)
        for t in (larger.trials, larger.people)
    )
    study.save()
    jobs = study.planned()
    assert (jobs["fit_model"], jobs["score_model"], jobs["predict_choices"]) == (1, 1, 1)


@pytest.mark.parametrize(("scale", "fits"), [({}, 2), ({"centre": 100, "scale": 15}, 1)])
def test_a_covariate_ties_the_groups_together_unless_its_scale_is_given(study, scale, fits):
    def keys():
        study.save()
        return set(plan_run([], {}).manifest["fits"])

    study.config["covariates"] = [{"column": "iq"} | scale]
    with chdir(study.folder):
        before = keys()
        study.people.loc[0, "iq"] += 10
        assert len(keys() - before) == fits


def test_a_data_edit_is_noticed_without_snakemakes_records_or_a_newer_date(study):
    before, original = study.numbers(), study.trials.copy()
    study.trials.loc[10, "outcome"] = 1 - study.trials.loc[10, "outcome"]
    for edited, fits in ((study.trials, 1), (original, 0)):
        study.trials = edited
        study.save()
        os.utime(study.folder / "trials.csv", (0, 0))
        shutil.rmtree(study.folder / ".snakemake")
        assert study.planned()["fit_model"] == fits
        study.run()
        assert (study.numbers() == before) == (edited is original)


@pytest.mark.parametrize(
    ("file", "comment", "fits"),
    [
        ("workflow/flexfit/figures/style.py", "# edited\n", 0),
        ("workflow/flexfit/report/templates/body.html", "<p>edited</p>\n", 0),
        ("stan/play/record.stan", "// edited\n", 0),
        ("stan/models/cu.stan", "// edited\n", 2),
    ],
)
def test_an_edit_to_flexfit_itself(study, tmp_path, file, comment, fits):
    for folder in ("workflow", "stan"):
        shutil.copytree(bundled(folder), tmp_path / "code" / folder)
    with (tmp_path / "code" / file).open("a") as source:
        source.write(comment)
    jobs = study.planned(env=os.environ | {"PYTHONPATH": str(tmp_path / "code/workflow")})
    assert (jobs["fit_model"], jobs["write_report"]) == (fits, 1)


def test_a_dropped_group_and_model_vanish_and_the_users_files_stay(study):
    (mine := study.folder / "results/figures/mine.png").write_text("mine")
    study.config["models"] = [{"name": "other", "base": "cu"}]
    study.config["groups"] = {"by": ["arm"]}
    study.config["data"]["exclude"] = dict.fromkeys(
        study.people.query("arm == 'b'")["participant"], "dropped"
    )
    study.save()
    study.run("check")
    study.run()
    tables = study.tables()
    assert "contrasts" not in tables and "a − b" not in study.report()
    for table in tables.values():
        assert set(table.get("group", ["a"])) == {"a"} and set(table.get("model", ["other"])) == {
            "other"
        }
    assert [path.name for path in (study.folder / "results/fits").iterdir()] == ["a.other.nc"]
    assert not list((study.folder / "results/figures").glob("*_cu.*")) and mine.exists()


def test_a_deleted_result_comes_back(study):
    before = study.numbers()
    (study.folder / "results/tables/contrasts.csv").unlink()
    study.run()
    assert study.numbers() == before
    assert "Nothing to be done" in study.run()


def test_the_saved_config_repeats_the_run(study):
    assert "fit_model" not in study.planned("--configfile", "results/config.used.yaml")
