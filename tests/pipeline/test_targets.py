"""Small seeded runs of the validation targets."""

import numpy as np
import pandas as pd
from made_up import LEARNERS, TASK
from scipy import stats
from studies import Study

from flexfit.config.validation import Power
from flexfit.models.cards import load_model
from flexfit.validation.calibration import DRAWS, uniformity
from flexfit.validation.power import TESTS, summarise_power

NO_BIAS = {"alpha": {"fixed": 0}}


def test_recovery_and_prior_checks_join_the_report_and_resume(study):
    study.config |= {
        "models": ["cu", "rw"],
        "recovery": {"replicates": 2, "groups": ["b"]},
        "sampling": {"draws": 200, "max_rounds": 1, "max_refits": 0},
    }
    study.save()
    assert "recovery 8" in study.run("check")
    study.run("recovery", "prior_checks")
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
    study.save()
    study.run("recovery")
    assert len(kept) == 4 and all(path.stat().st_mtime_ns == when for path, when in kept.items())
    assert study.tables()["recovery_fits"]["fits"].sum() == 12 and 'id="priors"' in study.report()


def test_calibration_passes_a_right_likelihood_and_catches_a_wrong_one(tmp_path):
    study = Study(
        tmp_path,
        models=[{"name": name, "parameters": NO_BIAS} for name in ("cu", "rw")],
        calibration={"replicates": 50, "generate_from": {"rw": "cu"}},
        sampling={"draws": 200, "max_rounds": 1, "max_refits": 0},
    )
    assert "CAUTION: Calibration failed for rw." in study.run("calibrate")
    tests = study.tables()["calibration_tests"]
    assert tests.groupby("model")["uniform"].all().to_dict() == {"cu": True, "rw": False}
    assert (tests["replicates"] == 50).all() and "log-likelihood" in set(tests["quantity"])


def test_the_uniformity_test_has_its_stated_size():
    ranks = np.random.default_rng(0).integers(0, DRAWS + 1, (2000, 200))
    assert stats.kstest([uniformity(row) for row in ranks], "uniform").pvalue > 0.01
    assert uniformity(ranks[0].clip(10, DRAWS - 10) // 2 + 25) < 1e-6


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


def test_a_difference_of_the_wrong_sign_is_no_detection():
    design = {"effect": True, "n_other": 9, "n_reference": 9, "trials": 60, "converged": True}
    found = dict.fromkeys(TESTS, True) | {"replicate": [0, 1], "mean": [0.1, -0.1]}
    decisions = pd.DataFrame(design | found | {"parameter": "eta"})
    fits = decisions.assign(cpu_seconds=0, sampler_seconds=0)
    settings = Power(model="cu", population=LEARNERS, effect={"eta": 0.1}, participants=[9])
    power = summarise_power({"decisions": decisions, "fits": fits}, load_model("cu"), settings)
    assert set(power["power"]["rate"]) == {0.5} and "(any)" in set(power["power"]["parameter"])
