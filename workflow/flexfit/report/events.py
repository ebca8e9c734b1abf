"""Trial-by-trial regressors as BIDS events files: a derivative data set for each model."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from flexfit import __version__
from flexfit.files import slugs, written_whole
from flexfit.models.cards import Model
from flexfit.report.spreadsheets import as_text

BIDS_NAME = re.compile(r"(sub-[A-Za-z0-9]+)(_[a-z]+-[A-Za-z0-9]+)+_events\.tsv")


def write_events(
    regressors: pd.DataFrame, models: dict[str, Model], folder: Path
) -> Iterator[Path]:
    folders = slugs(models)
    for name, model in models.items():
        table, root = regressors[regressors["model"] == name], folder / folders[name]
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
            with written_whole(root / str(path)) as partial:
                events.to_csv(partial, sep="\t", index=False, na_rep="n/a", float_format="%.8g")
            yield root / str(path)
        description = {
            "Name": f"Trial-by-trial regressors of the model {model.label}",
            "BIDSVersion": "1.10.0",
            "DatasetType": "derivative",
            "GeneratedBy": [{"Name": "flexfit", "Version": __version__}],
        }
        with written_whole(root / "dataset_description.json") as partial:
            partial.write_text(json.dumps(description, indent=2))
        yield root / "dataset_description.json"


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
