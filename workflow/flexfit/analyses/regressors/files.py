"""Trial-by-trial regressors as BIDS events files: a derivative data set for each model."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from flexfit import __version__
from flexfit.analyses.section import Run
from flexfit.files import slugs
from flexfit.models.cards import Model
from flexfit.report.spreadsheets import as_csv, as_text

BIDS_NAME = re.compile(r"(sub-[A-Za-z0-9]+)(_[a-z]+-[A-Za-z0-9]+)+_events\.tsv")


def export(run: Run) -> Iterator[tuple[str, bytes]]:
    table, first = pd.concat(run.regressors(), ignore_index=True), ["participant", "group", "model"]
    table = table[[*first, *table.columns.drop(first)]]
    yield from events_files(table, run.study.models)
    yield "tables/regressors.csv", as_csv(run.study.main.tidy(table.drop(columns="file")))


def events_files(regressors: pd.DataFrame, models: dict[str, Model]) -> Iterator[tuple[str, bytes]]:
    folders = slugs(models)
    for name, model in models.items():
        table, root = regressors[regressors["model"] == name], f"regressors/{folders[name]}"
        states = [column for state in model.regressor_names for column in (state, f"{state}_sd")]
        columns = [
            "onset",
            "duration",
            "trial",
            "condition",
            "choice",
            "outcome",
            *states,
            "converged",
        ]
        if (table["condition"] == "").all():
            columns.remove("condition")
        for path, events in as_text(table[columns]).groupby(_file_names(table)):
            if events["onset"].notna().all():
                events = events.sort_values("onset", kind="stable")
            text = events.to_csv(sep="\t", index=False, na_rep="n/a", float_format="%.8g")
            yield f"{root}/{path}", text.encode()
        description = {
            "Name": f"Trial-by-trial regressors of the model {model.label}",
            "BIDSVersion": "1.10.0",
            "DatasetType": "derivative",
            "GeneratedBy": [{"Name": "flexfit", "Version": __version__}],
        }
        yield f"{root}/dataset_description.json", json.dumps(description, indent=2).encode()


def _file_names(table: pd.DataFrame) -> pd.Series:
    """The name of each trial's own events file if all have one, else a name for its series."""
    sources = table["file"].map(lambda path: Path(path).name)
    one_person_each = (table["participant"].groupby(sources).nunique() == 1).all()
    distinct = sources.nunique() == table["file"].nunique()
    if not (one_person_each and distinct and sources.str.fullmatch(BIDS_NAME).all()):
        subjects = slugs(table["participant"], "")
        plain = slugs(table["participant"].str.removeprefix("sub-"), "")
        if len(plain) == len(subjects):
            subjects = {person: plain[person.removeprefix("sub-")] for person in subjects}
        task = (
            table["condition"]
            .map(slugs(table["condition"].replace("", "reversal"), ""))
            .fillna("reversal")
        )
        run = table.groupby(["participant", "condition"])["run"].transform(
            lambda r: pd.factorize(r)[0] + 1
        )
        suffix = ("_run-" + run.astype(str)).where(table["run"] != "", "")
        sources = (
            "sub-" + table["participant"].map(subjects) + "_task-" + task + suffix + "_events.tsv"
        )
    folders = sources.str.extract(r"^(sub-[^_]+(?:_ses-[^_]+)?)")[0].str.replace("_", "/")
    return folders + "/beh/" + sources
