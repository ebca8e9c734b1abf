"""From trials, people's indices or published summaries to each group's means and SDs."""

import numpy as np
import pandas as pd

from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Groups
from flexfit.data.levels import FEWEST_PEOPLE
from flexfit.data.problems import Problems
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.indices import Indices
from flexfit.tasks.card_sorting.people import from_people
from flexfit.tasks.card_sorting.published import from_summaries


def load(config: CardSorting, groups: Groups) -> Indices:
    tables = from_summaries(config, groups) if config.summaries else from_people(config, groups)
    observed = tables.group_indices
    Problems(
        f"Group {group!r} has no index measured in three people or more. Merge it with another "
        "group, or exclude it."
        for group in tables.groups.group
        if group not in set(observed.group)
    ).raise_any()
    exclusions = pd.DataFrame(config.exclude.items(), columns=["participant", "reason"])
    return tables.model_copy(update={"exclusions": exclusions})


def describe(tables: Indices) -> str:
    """What was read, for the `check` target."""
    groups, observed = tables.groups, tables.group_indices
    lines = [
        f"Card sorting: {groups.n.sum()} participants in {len(groups)} group(s); "
        f"{len(tables.exclusions)} excluded."
    ]
    for group, n in zip(groups.group, groups.n, strict=True):
        means = (
            f"{r.measure} {r.mean:.1f}" for r in observed[observed.group == group].itertuples()
        )
        lines.append(f"  {group} (n = {n}): {', '.join(means)}")
    if len(tables.indices):
        counts = tables.indices.groupby("group").count().filter(INDICES).stack()
        lines += [
            f"{index} is left out for {group}, where only {count} have it."
            for (group, index), count in counts[counts.between(1, FEWEST_PEOPLE - 1)].items()
        ]
    notes = {
        "cards_missed": "unanswered cards count as non-perseverative errors",
        "cards_after_end": "cards sorted after the test had ended are left out",
        "own_rule_order": "participants had the rules in another order, and are scored by it",
    }
    for column, note in notes.items():
        if count := np.sum(tables.indices.get(column, 0)):
            lines.append(f"{count} {note}.")
    return "\n".join(lines)
