"""Trial-by-trial regressors as BIDS events files: a derivative data set for each model."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from flexfit import __version__
from flexfit.analyses.section import Run
from flexfit.data.cohort import Cohort
from flexfit.files import slugs
from flexfit.models.cards import Model
from flexfit.report.spreadsheets import as_csv, as_text

# The names that BIDS allows for events files. Those of `func` may also describe the scan.
_NAME = (
    r"sub-{label}(?:_ses-{label})?_task-{label}(?:_acq-{label})?{scan}(?:_run-[0-9]+)?_events\.tsv"
)
_SCAN = {"beh": "", "func": "(?:_ce-{label})?(?:_rec-{label})?(?:_dir-{label})?"}
_LABEL = "[A-Za-z0-9+]+"

MEANINGS = {  # of the columns that follow onset and duration, which BIDS defines
    "trial_type": "As the source file gives it, or else the trial's condition, or else 'trial'.",
    "trial": "The trial's number.",
    "condition": "The trial's condition.",
    "choice": "The option chosen: A is the first in the config's data.options, B the second.",
    "outcome": "The feedback that the model learnt from. A win is positive.",
    "converged": "Whether the fit met the convergence standard. If not, do not use its states.",
}


def export(run: Run) -> Iterator[tuple[str, bytes]]:
    analysis, parts = run.study.main, run.regressors()
    trials = analysis.cohort.trials
    default = trials["condition"].replace("", "trial")
    given = trials.get("trial_type", default)
    events = pd.DataFrame(
        {"path": _paths(analysis.cohort), "trial_type": given.mask(given == "", default)}
    )
    # A fit's regressors have a row for each of its group's trials, in their order.
    table = pd.concat(p.set_axis(trials.index[trials["group"] == p["group"][0]]) for p in parts)
    for name, folder in slugs(run.study.models).items():
        own = table[table["model"] == name].join(events)
        for path, text in _data_set(own, run.study.models[name]):
            yield f"regressors/{folder}/{path}", text.encode()
    first = ["participant", "group", "model"]
    table = table[[*first, *table.columns.drop([*first, "file"])]]
    yield "tables/regressors.csv", as_csv(analysis.tidy(table))


def _data_set(table: pd.DataFrame, model: Model) -> Iterator[tuple[str, str]]:
    meanings = dict(MEANINGS)
    if (table["condition"] == "").all():
        del meanings["condition"]
    for state in model.regressor_names:
        moment = "before the choice" if state in model.learner.at_choice else "after feedback"
        meanings[state] = f"The posterior mean of the model's {state}, {moment}."
        meanings[f"{state}_sd"] = f"The posterior standard deviation of {state}."
    columns = sorted(meanings, key=lambda name: name == "converged")
    for path, events in as_text(table[["onset", "duration", *columns]]).groupby(table["path"]):
        if events["onset"].notna().all():
            events = events.sort_values("onset", kind="stable")
        yield path, events.to_csv(sep="\t", index=False, na_rep="n/a", float_format="%.8g")

    title = f"Trial-by-trial regressors of the model {model.label}"
    # By the inheritance principle of BIDS, a sidecar at the root describes every events file.
    sidecar = {name: {"Description": meanings[name]} for name in columns}
    yield "events.json", json.dumps({"Description": title, **sidecar}, indent=2)
    description = {
        "Name": title,
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "flexfit", "Version": __version__}],
    }
    yield "dataset_description.json", json.dumps(description, indent=2)


def _paths(cohort: Cohort) -> pd.Series:
    """Each trial's events file: named as its source, if BIDS allows all of those names."""
    sources = cohort.trials.drop_duplicates(["file", "participant"])["file"]
    own = pd.Series([Path(path).name for path in sources], sources)
    for datatype, scan in _SCAN.items():
        allowed = _NAME.format(label=_LABEL, scan=scan.format(label=_LABEL))
        if own.is_unique and own.str.fullmatch(allowed).all():
            return cohort.trials["file"].map(_in_folders(own, datatype))
    runs = cohort.trials.groupby(["series", "run"], sort=False).ngroup()
    return runs.map(_in_folders(_run_names(cohort, runs), "beh"))


def _run_names(cohort: Cohort, runs: pd.Series) -> pd.Series:
    """A file name for each run. Its task is the part of the condition that does not carry over."""
    firsts = cohort.trials.set_axis(runs)[~runs.duplicated().to_numpy()]
    levels = cohort.conditions.reindex(cohort.trials["condition"]).set_axis(runs)
    steady = levels.groupby(cohort.trials["series"].to_numpy()).nunique().le(1).all()
    labels = levels.loc[~levels.index.duplicated(), steady]
    task = pd.Series(["/".join(row) or "reversal" for row in labels.to_numpy()], labels.index)

    people = firsts["participant"]
    if (bare := people.str.removeprefix("sub-")).nunique() == people.nunique():
        people = bare
    number = firsts.groupby([people, task]).cumcount() + 1
    run = ("_run-" + number.astype(str)) if (firsts["run"] != "").any() else ""
    subject, task = people.map(slugs(people, "")), task.map(slugs(task, ""))
    return "sub-" + subject + "_task-" + task + run + "_events.tsv"


def _in_folders(names: pd.Series, datatype: str) -> pd.Series:
    folders = names.str.extract(r"^(sub-[^_]+(?:_ses-[^_]+)?)")[0].str.replace("_", "/")
    return folders + f"/{datatype}/" + names
