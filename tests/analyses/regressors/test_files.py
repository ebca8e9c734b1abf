import json
import re
import subprocess
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from runs import Run
from scipy import stats

from flexfit.analyses.assessment import assess
from flexfit.analyses.loading import load_study
from flexfit.analyses.regressors.files import export
from flexfit.config.study import Config
from flexfit.locations import bundled

# These two are the study's to give, when it shares the data set.
UNKNOWN_TO_FLEXFIT = {"README_FILE_MISSING", "TOO_FEW_AUTHORS"}
GLOVER = [(1, 6), (-0.48, 12)]  # the weight and delay of the peak and of the undershoot
THREE = "onset\tchoice\toutcome\n0\t1\t1\n4\t2\t0\n8\t2\t1\n"


def study_of(pattern, **data):
    data = {"trials": str(pattern)} | data
    return load_study(Config.parse({"data": data, "models": ["cu"]}, "config"))


def write(study, states, results):
    for name, content in export(Run(study, regressors=[states])):
        (results / name).parent.mkdir(parents=True, exist_ok=True)
        (results / name).write_bytes(content)
    return results / "regressors/cu"


def with_blank_states(study, results):
    names = study.models["cu"].regressor_names
    states = {f"{name}{part}": 0.0 for name in names for part in ("", "_sd")}
    table = study.main.cohort.trials.drop(columns="trial_type", errors="ignore")
    return write(study, table.assign(model="cu", converged=True, **states), results)


def bids_issues(folder):
    done = subprocess.run(["bids-validator-deno", folder, "--format", "json"], capture_output=True)
    return {issue["code"] for issue in json.loads(done.stdout)["issues"]["issues"]}


@pytest.fixture(scope="module")
def scanned(twelve, tmp_path_factory):
    """A real fit's regressors, for trials that came from a scanner's events files."""
    (trials, fit), folder = twelve, tmp_path_factory.mktemp("scanned")
    for number, (_, own) in enumerate(trials.groupby("participant"), 1):
        events = own[["choice", "outcome"]].assign(
            onset=4.5 * own["position"], duration=2, trial_type=["face", "house"] * 30
        )
        name = f"sub-{number:02}_task-reversal_dir-AP_run-1_events.tsv"
        events.to_csv(folder / name, sep="\t", index=False)
    study = study_of(
        folder / "{participant}_task*.tsv", options=[1, 0], outcomes={"win": 1, "loss": -1}
    )
    ((group, _),) = study.main.sizes.items()
    _, states = assess(fit, (group, "cu"), study.main.frame(group), None, 1)
    return folder, write(study, states, folder / "results")


def test_a_scanners_files_give_a_valid_data_set_with_their_trial_types(scanned):
    _, root = scanned
    assert bids_issues(root) <= UNKNOWN_TO_FLEXFIT
    paths = sorted(root.glob("sub-*/func/*_dir-AP_run-1_events.tsv"))
    events = pd.read_csv(paths[0], sep="\t")
    assert len(paths) == 12 and list(events["trial_type"]) == ["face", "house"] * 30
    sidecar = json.loads((root / "events.json").read_text())
    assert list(events)[:2] == ["onset", "duration"] and set(events.columns[2:]) < set(sidecar)


def test_the_manuals_design_matrix_follows_the_prediction_errors(scanned):
    (code,) = re.findall(r"```python\n(.*?)```", bundled("docs/regressors.md").read_text(), re.S)
    with chdir(scanned[0]):
        exec(code, found := {})
    # Glover's response to a second of feedback, as two gamma distribution functions.
    lag = 2.0 * np.arange(150)[:, None] - (4.5 * np.arange(60) + 1.5)
    rise = sum(w * stats.gamma.cdf([lag, lag - 1], t / 0.9, scale=0.9) for w, t in GLOVER)
    error = found["trials"]["prediction_error"].to_numpy()
    expected = (rise[0] - rise[1]) @ (error - error.mean())
    assert np.corrcoef(found["design"]["prediction_error"], expected)[0, 1] > 0.99


def test_names_that_bids_does_not_allow_give_way_to_valid_ones(tmp_path):
    for person in ("01", "02", "03"):
        for drug in ("on", "off"):
            path = tmp_path / f"sub-{person}_drug-{drug}_task-prl_events.tsv"
            path.write_text("choice\toutcome\n1\t1\n2\t0\n")
    pattern = tmp_path / "{participant}_drug-{drug}_task-prl_events.tsv"
    root = with_blank_states(study_of(pattern, columns={"condition": "drug"}), tmp_path / "results")
    assert bids_issues(root) <= UNKNOWN_TO_FLEXFIT
    events = pd.read_csv(root / "sub-02/beh/sub-02_task-off_events.tsv", sep="\t")
    assert list(events["trial_type"]) == ["off", "off"] and events["onset"].isna().all()


def test_files_of_one_name_in_two_folders_stay_apart(tmp_path):
    for name in ("first/sub-01", "second/sub-01", "first/sub-02", "first/sub-03"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}_task-prl_events.tsv").write_text(THREE)
    study = study_of(tmp_path / "{day}/{participant}_task-prl_events.tsv", columns={"run": "day"})
    paths = sorted(with_blank_states(study, tmp_path / "results").glob("sub-01/beh/*"))
    assert [path.name for path in paths] == [
        f"sub-01_task-reversal_run-{n}_events.tsv" for n in "12"
    ]
    assert [list(pd.read_csv(path, sep="\t")["onset"]) for path in paths] == [[0, 4, 8]] * 2


def test_carried_blocks_share_a_file_and_other_conditions_do_not(tmp_path):
    rows = pd.MultiIndex.from_product(
        [list("xyz"), ["on", "off"], ["volatile", "stable"], [1, 2]],
        names=["participant", "drug", "block", "choice"],
    ).to_frame(index=False)
    rows.assign(outcome=rows["choice"] % 2).to_csv(tmp_path / "trials.csv", index=False)
    columns = {"condition": ["drug", "block"]}
    study = study_of(tmp_path / "trials.csv", columns=columns, carry_over="block")
    off, on = sorted(with_blank_states(study, tmp_path / "results").glob("sub-x/beh/*"))
    assert (off.name, on.name) == ("sub-x_task-off_events.tsv", "sub-x_task-on_events.tsv")
    assert list(pd.read_csv(on, sep="\t")["condition"]) == ["on/volatile"] * 2 + ["on/stable"] * 2
