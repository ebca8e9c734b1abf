from io import BytesIO

import pandas as pd

import flexfit
from flexfit.analyses.regressors.files import events_files
from flexfit.models.cards import load_model


def test_files_of_one_name_in_two_folders_stay_apart(tmp_path):
    for day in ("first", "second"):
        (tmp_path / day).mkdir()
        (tmp_path / day / "sub-01_task-prl_events.tsv").write_text(
            "onset\tchoice\toutcome\n0\t1\t1\n4\t2\t0\n"
        )
    pattern = f"{tmp_path}/{{day}}/{{participant}}_task-prl_events.tsv"
    for person in ("02", "03"):
        (tmp_path / f"first/sub-{person}_task-prl_events.tsv").write_text("choice\toutcome\n1\t1\n")
    trials = flexfit.load_trials({"data": {"trials": pattern, "columns": {"run": "day"}}})
    model = load_model("cu")
    states = {f"{name}{part}": 0.0 for name in model.regressor_names for part in ("", "_sd")}
    table = trials.assign(model="cu", converged=True, **states)
    files = events_files(table, {"cu": model})
    own = [pd.read_csv(BytesIO(content), sep="\t") for name, content in files if "sub-01" in name]
    assert [list(events["onset"]) for events in own] == [[0, 4], [0, 4]]
