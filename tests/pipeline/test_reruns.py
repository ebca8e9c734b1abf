import os
import shutil

import pytest
from studies import Study

from flexfit.pipeline import code


def test_nothing_is_redone_without_a_change(study):
    assert not study.lacking()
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
    jobs = study.lacking()
    assert (jobs["fit_model"], jobs["write_report"]) == (fits, 1)


def test_a_new_group_is_the_only_one_fitted(study, tmp_path):
    larger = Study(tmp_path / "larger", groups=("a", "b", "c"))
    # The new group's IDs sort first, so every later row moves.
    study.trials, study.people = (
        t.replace({"participant": {"sim001([3-8])": r"new\1"}}, regex=True)
        for t in (larger.trials, larger.people)
    )
    jobs = study.lacking()
    assert (jobs["fit_model"], jobs["score_model"], jobs["predict_choices"]) == (1, 1, 1)


@pytest.mark.parametrize(("scale", "fits"), [({}, 2), ({"centre": 100, "scale": 15}, 1)])
def test_a_covariate_ties_the_groups_together_unless_its_scale_is_given(study, scale, fits):
    study.config["covariates"] = [{"column": "iq"} | scale]
    before = study.plan().work.jobs["fits"].keys()
    study.people.loc[0, "iq"] += 10
    assert len(study.plan().work.jobs["fits"].keys() - before) == fits


def test_a_data_edit_is_noticed_without_snakemakes_records_or_a_newer_date(study):
    study.trials.loc[10, "outcome"] = 1 - study.trials.loc[10, "outcome"]
    study.save()
    os.utime(study.folder / "trials.csv", (0, 0))
    shutil.rmtree(study.folder / ".snakemake")
    jobs = study.planned()
    assert (jobs["fit_model"], jobs["score_model"], jobs["write_report"]) == (1, 1, 1)


def test_going_back_to_earlier_settings_refits_nothing(study, finished):
    study.config["models"] = [{"name": "other", "base": "cu"}]
    study.build()
    study.config = finished.config
    assert set(study.lacking()) == {"check_study", "make_section", "write_report"}


@pytest.fixture
def fresh_digests():
    code.code_digest.cache_clear()
    yield
    code.code_digest.cache_clear()


@pytest.mark.parametrize(
    ("file", "fits", "scores", "predictions"),
    [
        ("report/page.py", 0, 0, 0),
        ("report/templates/report.html", 0, 0, 0),
        ("pipeline/jobs/predict_choices.py", 0, 0, 2),
        ("pipeline/jobs/score_model.py", 0, 2, 0),
        ("pipeline/jobs/fit_model.py", 2, 2, 2),
        ("inference/hierarchy.py", 2, 2, 2),
    ],
)
def test_an_edit_to_flexfit_itself(
    study, monkeypatch, fresh_digests, file, fits, scores, predictions
):
    real, edited = code.file_digest, code.PACKAGE / file
    monkeypatch.setattr(code, "file_digest", lambda path: "new" if path == edited else real(path))
    jobs = study.lacking()
    assert (jobs["fit_model"], jobs["score_model"]) == (fits, scores)
    assert (jobs["predict_choices"], jobs["write_report"]) == (predictions, 1)


@pytest.mark.parametrize(("library", "fits"), [("numpy", 2), ("matplotlib", 0)])
def test_a_new_version_of_a_library(study, monkeypatch, fresh_digests, library, fits):
    real = code.version
    monkeypatch.setattr(code, "version", lambda name: "99" if name == library else real(name))
    jobs = study.lacking()
    assert (jobs["fit_model"], jobs["write_report"]) == (fits, 1)


def test_a_deleted_result_comes_back(study, finished):
    (study.folder / "results/tables/contrasts.csv").unlink()
    assert study.lacking() == {"check_study": 1, "write_report": 1}
    study.build()
    assert study.numbers() == finished.numbers() and not study.lacking()


def test_the_saved_config_repeats_the_run(study):
    assert "fit_model" not in study.planned("--configfile", "results/config.used.yaml")


def test_a_report_that_is_asked_for_by_name_is_not_left_old(study):
    study.config["simulated"] = False
    study.plan(store=True)
    assert study.planned("results/report.html")["write_report"] == 1
