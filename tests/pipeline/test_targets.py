"""Small seeded runs of the validation targets."""

import re

from made_up import LEARNERS, TASK
from studies import Study

from flexfit.pipeline.manifest import count_fits

NO_BIAS = {"alpha": {"fixed": 0}}


def test_recovery_and_prior_checks_join_the_report_and_resume(study):
    study.config |= {
        "models": ["cu", {"name": "unbiased", "base": "cu", "parameters": NO_BIAS}],
        "recovery": {"replicates": 2, "groups": ["b"]},
        "sampling": {"draws": 200, "max_rounds": 1, "max_refits": 0},
    }
    assert "recovery 8" in count_fits(study.plan().work.jobs)
    study.build("recovery", "prior_checks")
    tables = study.tables()
    assert (
        tables["recovery_fits"]["fits"].sum() == 8
        and tables["recovery_fits"]["unconverged"].sum() > 0
    )
    assert (tables["recovery_models"].groupby("model")["share"].sum() == 1).all()
    assert tables["recovery_parameters"]["coverage"].mean() > 0.8
    assert tables["prior_sensitivity"]["sensitivity"].between(0, 1).all()
    assert 'id="recovery"' in study.report() and 'id="priors"' in study.report()

    kept = {
        path: path.stat().st_mtime_ns for path in study.folder.glob("results/work/replicates/*/*")
    }
    study.config["recovery"]["replicates"] = 3
    study.build("recovery")
    assert len(kept) == 4 and all(path.stat().st_mtime_ns == when for path, when in kept.items())
    assert study.tables()["recovery_fits"]["fits"].sum() == 12 and 'id="priors"' in study.report()


def test_calibration_catches_a_wrong_likelihood(tmp_path):
    study = Study(
        tmp_path,
        models=[{"name": name, "parameters": NO_BIAS} for name in ("cu", "rw")],
        calibration={"replicates": 20, "generate_from": {"rw": "cu"}},
        sampling={"draws": 200, "max_rounds": 1, "max_refits": 0},
    )
    assert re.search("CAUTION: Calibration failed for .*rw", study.build("calibrate"))
    tests = study.tables()["calibration_tests"].set_index(["quantity", "model"])
    p = tests.loc["log-likelihood", "p"]
    assert p["rw"] < 1e-10 < p["cu"] and (tests["replicates"] == 20).all()


def test_power_needs_no_data(tmp_path):
    study = Study(tmp_path)
    population = {"eta": LEARNERS["eta"], "beta": {"mean": 1, "sd": 0.3}}
    study.config = {
        "task": TASK,
        "models": [{"name": "cu", "parameters": NO_BIAS}],
        "sampling": {"draws": 400},
        "power": {
            "model": "cu",
            "population": population,
            "effect": {"beta": 2},
            "participants": [[8, 12]],
            "trials": [90],
            "replicates": 4,
        },
    }
    study.save()
    study.run("power")
    rates = study.tables()["power"].set_index(["effect", "parameter", "test"])["rate"]
    assert rates[True, "beta", "report's claim"] >= 0.75
    assert rates[False, "(any)", "report's claim"] <= 0.25
    assert "with 8 and 12 people and 90 trials" in study.report()
    assert "needs reversal-learning `data`" in study.run("recovery", succeeds=False)


def test_a_target_runs_even_if_the_report_must_be_written_again(study):
    planned = study.planned("prior_checks", "--forcerun", "write_report")
    assert planned["make_section"] == planned["add_to_report"] == 1
