"""Loads a card-sorting study through the one reader, and sums up each group's indices."""

import re
from dataclasses import replace
from functools import partial

import pandas as pd

from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Columns, Data, Groups, Source
from flexfit.data.cohort import Cohort
from flexfit.data.levels import FEWEST_PEOPLE, ordered
from flexfit.data.load import load_cohort
from flexfit.data.notes import Note
from flexfit.data.participants import OWN_GROUP
from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.tables import NO_TABLE, Tables
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.given import read_indices
from flexfit.tasks.card_sorting.recorded import read_sorts
from flexfit.tasks.card_sorting.task import SortingTask


class Indices(Tables):
    groups: pd.DataFrame
    group_indices: pd.DataFrame
    indices: pd.DataFrame = NO_TABLE  # each participant's, unless only summaries were given
    exclusions: pd.DataFrame = NO_TABLE
    participant_notes: pd.DataFrame = NO_TABLE

    def levels(self, by: list[str]) -> pd.DataFrame:
        """Indexed by label, with a column per `by` column."""
        return self.groups[_stored(by)].set_axis(by, axis=1).set_axis(self.groups["group"])


def _stored(by: list[str]) -> list[str]:
    """The `by` columns' names in our tables, where `group` is the whole label."""
    return [OWN_GROUP if name == "group" and len(by) > 1 else name for name in by]


def load(config: CardSorting, groups: Groups) -> tuple[Cohort, Indices]:
    """Only where the config names `trials` does the cohort hold real ones."""
    cohort = _read(config, groups)
    if config.trials:
        cohort, scores = _scored(replace(cohort, procedure=config.procedure))
    else:
        scores = cohort.trials.set_index("participant")
        scores = scores.filter(regex=f"^({'|'.join(INDICES)}|n)(_sd)?$").dropna(axis=1, how="all")
    levels = cohort.groups.set_axis(_stored(groups.by), axis=1)
    for stored, column in reversed(list(zip(levels, groups.by, strict=True))):
        key = partial(ordered, first=groups.first_levels(column))
        levels = levels.sort_values(stored, key=key, kind="stable")
    labels = levels.drop(columns="group", errors="ignore").reset_index(names="group")
    people = cohort.participants[["group"]].join(labels.set_index("group"), on="group").join(scores)
    measures = [index for index in INDICES if index in scores]
    if config.summaries:
        if len(repeated := people["group"][people["group"].duplicated()]):
            raise FlexfitError(
                f"{config.summaries}: group {repeated.iloc[0]!r} repeats. Keep one row, or name "
                "more columns in groups.by."
            )
        sizes = people.set_index("group")["n"].astype(int)
        observed = pd.concat(
            people[["group"]].assign(measure=m, n=sizes.array, mean=people[m], sd=people[f"{m}_sd"])
            for m in measures
        ).dropna()
    else:
        sizes = people["group"].value_counts()
        long = people.melt("group", measures, var_name="measure").groupby(["group", "measure"])
        observed = long["value"].agg(n="count", mean="mean", sd="std").reset_index()
        # The mean and SD of two people would give both their scores away.
        cohort.remarks.extend(
            Note(f"{row.measure} is left out for {row.group}, where only {row.n} have it")
            for row in observed[observed["n"].between(1, FEWEST_PEOPLE - 1)].itertuples()
        )
        observed = observed[observed["n"] >= FEWEST_PEOPLE]
    order = labels[["group"]].merge(pd.DataFrame({"measure": measures}), how="cross")
    return cohort, Indices(
        groups=labels.assign(n=labels["group"].map(sizes)),
        group_indices=order.merge(observed),
        indices=NO_TABLE if config.summaries else people.reset_index(allow_duplicates=True),
        exclusions=cohort.exclusions,
        participant_notes=cohort.named_notes,
    )


def _read(config: CardSorting, groups: Groups) -> Cohort:
    """A row of indices passes for a person's one trial, and a row of summaries for a person."""
    own, read = config.columns, read_sorts if config.trials else read_indices
    roles = own.model_dump(include={"participant", "onset", "duration"})
    roles |= dict.fromkeys(["choice", "outcome", "correct_option", "trial", "rt"])
    if config.trials:
        roles |= {"choice": own.choice, "outcome": own.correct, "trial": own.trial or "trial"}
    elif config.summaries:
        roles["participant"] = groups.by or [own.n]
    data = Data.model_construct(
        **{key: getattr(config, key) for key in Source.model_fields},
        trials=config.trials or config.indices or config.summaries,
        columns=Columns().model_copy(update=roles),
    )
    try:
        return load_cohort(data, groups, read=partial(read, config))
    except FlexfitError as error:
        key = re.compile(r"(?<![\w/\\.-])data\.(?=columns|" + "|".join(Source.model_fields) + ")")
        raise FlexfitError(*(key.sub("card_sorting.", p) for p in error.problems)) from None


def _scored(cohort: Cohort) -> tuple[Cohort, pd.DataFrame]:
    """The cohort without the cards sorted after the end, and each person's indices."""
    cards, procedure = cohort.trials, cohort.procedure
    assert procedure
    counted = ~cards["after_end"]
    flags = {"cards": counted, "cards_missed": counted & cards["choice"].isna()}
    counts = pd.DataFrame(flags | {"cards_after_end": ~counted}).groupby(cards["participant"]).sum()
    counts["own_rule_order"] = cards.groupby("participant")["own_order"].any().astype(int)
    kept = cards[counted].drop(columns=["after_end", "own_order"]).reset_index(drop=True)
    trials = replace(Trials.from_frame(kept), procedure=procedure)
    scores = pd.DataFrame(SortingTask(trials).measure(trials), trials.participants)[list(INDICES)]
    stopped = scores.index[scores["CC"].isna()]
    if len(stopped) > len(scores) / 2:
        usual = counts["cards"][stopped].mode()[0]
        raise FlexfitError(
            f"{len(stopped)} of {len(scores)} participants stop before {procedure.cards} cards or "
            f"{procedure.categories} categories, most often after {usual} cards. Describe your "
            "test in card_sorting.procedure, as in {cards: 64}."
        )
    fact = "Stopped before the test ended, and so have no indices"
    notes = [Note(fact, stopped)] if len(stopped) else []
    return replace(cohort, trials=kept, remarks=cohort.remarks + notes), scores.join(counts)


def describe(cohort: Cohort, tables: Indices) -> str:
    """What was read, for the `check` target."""
    sizes, observed = tables.groups.set_index("group")["n"], tables.group_indices
    lines = [
        f"Card sorting: {sizes.sum()} participants in {len(sizes)} group(s); "
        f"{cohort.n_excluded} excluded."
    ]
    for group, rows in observed.groupby("group", sort=False):
        means = ", ".join(f"{row.measure} {row.mean:.1f}" for row in rows.itertuples())
        lines.append(f"  {group} (n = {sizes[group]}): {means}")
    notes = [*cohort.file_notes, *(note.named() for note in cohort.remarks)]
    return "\n".join([*lines, *(f"Note: {note}" for note in notes)])
