"""The main analysis or a variation: a cohort in groups, with the models to fit to each."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from flexfit.analyses.design import Comparison, comparisons
from flexfit.config.data import Groups
from flexfit.config.models import Covariate
from flexfit.config.task import TaskDesign
from flexfit.data.cohort import Cohort
from flexfit.data.covariates import standardise
from flexfit.data.levels import ordered
from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.inference.hierarchy import Hierarchy
from flexfit.models.cards import Model
from flexfit.tables import NO_TABLE, Tables
from flexfit.tasks.bandits.measures import Measured, behaviour_tables
from flexfit.tasks.task import task_of

FEWEST_IN_GROUP = 3
MOST_IN_GROUP = 20_000
MOST_CONDITIONS = 12

type Cell = tuple[str, str]  # group and model


class Checked(Tables):
    """The tables of the `check` target."""

    behaviour: pd.DataFrame
    exclusions: pd.DataFrame
    participant_notes: pd.DataFrame


@dataclass(frozen=True)
class Analysis:
    cohort: Cohort
    groups: Groups
    models: dict[str, Model]
    adjusted_for: list[Covariate]
    design: TaskDesign | None = None

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """Standardised, by participant."""
        return standardise(self.cohort, self.adjusted_for)

    @cached_property
    def sizes(self) -> pd.Series:
        """People by group, with the contrasted levels in the config's order within each stratum."""
        counts = self.cohort.participants["group"].value_counts()
        return counts[self.layout["group"]]

    @cached_property
    def layout(self) -> pd.DataFrame:
        """Each group's `level` of the first contrasted column, and its `stratum`."""
        cells = self.cohort.groups
        if cells.columns.empty:
            return pd.DataFrame({"group": cells.index, "stratum": "", "level": cells.index})
        factor = next(iter(self.groups.contrast), cells.columns[0])
        cells = cells.sort_values(
            [*cells.columns.drop(factor), factor],
            key=lambda levels: ordered(levels, self.groups.first_levels(str(levels.name))),
        )
        strata = ["/".join(row) for row in cells.drop(columns=factor).to_numpy()]
        return pd.DataFrame({"group": cells.index, "stratum": strata, "level": list(cells[factor])})

    def frame(self, group: str) -> pd.DataFrame:
        """A group's rows of the reader's table, which has their labels, timings and files."""
        return self.cohort.trials[self.cohort.trials["group"] == group].reset_index(drop=True)

    def trials(self, group: str | None = None) -> Trials:
        """Of one group, or of the whole cohort."""
        frame = self.cohort.trials if group is None else self.frame(group)
        trials = Trials.from_frame(frame, list(self.cohort.conditions.index))
        return replace(trials, procedure=self.cohort.procedure)

    def hierarchy(self, group: str, model: str) -> Hierarchy:
        series = self.trials(group)
        covariates = self.covariates.loc[series.participants]
        return Hierarchy(self.models[model], series, covariates.to_numpy(float), tuple(covariates))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return self.comparisons_by(None)

    def comparisons_by(self, factors: list[str] | None) -> list[Comparison]:
        """For a parameter that varies by these condition columns, or by all."""
        cells = self.cohort.groups.loc[self.sizes.index]
        return comparisons(cells, self.groups.contrast, self.cohort.conditions, factors)

    def tidy(self, table: pd.DataFrame) -> pd.DataFrame:
        """No table if it has no rows, and no condition column if there are no conditions."""
        if table.empty:
            return NO_TABLE
        spare = ["condition"] if self.cohort.conditions.empty else []
        return table.drop(columns=spare, errors="ignore").reset_index(drop=True)

    @cached_property
    def measured(self) -> Measured:
        task, groups = task_of(self.trials(), self.design), self.cohort.participants["group"]
        return behaviour_tables(task.trials, groups, task.measure).map(self.tidy)

    def checked(self) -> Checked:
        return Checked(
            behaviour=self.measured.behaviour,
            exclusions=self.cohort.exclusions,
            participant_notes=self.cohort.named_notes,
        )

    def problems(self) -> list[str]:
        sizes = self.sizes
        found = [
            f"Group {group!r} has {size:,} participant(s); a hierarchical fit takes "
            f"{FEWEST_IN_GROUP} to {MOST_IN_GROUP:,}. Change groups.by, or exclude people."
            for group, size in sizes[~sizes.between(FEWEST_IN_GROUP, MOST_IN_GROUP)].items()
        ]
        if (count := len(self.cohort.conditions)) > MOST_CONDITIONS:
            found.append(
                f"There are {count} conditions, and the limit is {MOST_CONDITIONS}. If parameters "
                "need not differ between them, name the column in data.columns.run."
            )
        try:
            standardise(self.cohort, self.adjusted_for)
        except FlexfitError as error:
            found += error.problems
        return found


def of_fit(table: pd.DataFrame, cell: Cell, converged: bool) -> pd.DataFrame:
    """One fit's table, labelled, and marked with whether that fit converged."""
    table = table.assign(group=cell[0], model=cell[1], converged=converged)
    first = [c for c in ("participant", "group", "model", "parameter", "condition") if c in table]
    return table[[*first, *table.columns.drop(first)]]
