"""A mixed model for each measure, and a record of what had to be left out of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from flexfit.analyses.analysis import Analysis
from flexfit.analyses.factors import chosen_measures, group_factors
from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.analyses.mixed_models.factorial import Factorial, fit_factorial
from flexfit.analyses.mixed_models.inputs import MEASURE_FILE, ORDER
from flexfit.analyses.mixed_models.reml import NotEstimable
from flexfit.analyses.section import Run
from flexfit.config.statistics import MeasureFile, MixedModels
from flexfit.data.cells import listing
from flexfit.data.levels import FEWEST_PEOPLE, ordered
from flexfit.tables import NO_TABLE, labelled_first
from flexfit.tasks import MEASURES


@dataclass(frozen=True)
class _Design:
    """What is known of each participant. Lists of series, since users' names may collide."""

    group: pd.Series
    between: list[pd.Series]
    confounds: list[pd.Series]
    site: pd.Series | None


@dataclass
class _Measure:
    """Values indexed by participant, their repeated-measures factors, and the fit's remarks."""

    name: str
    label: str
    values: pd.Series
    within: list[pd.Series]
    notes: list[str] = field(default_factory=list)
    omitted: dict[str, str] = field(default_factory=dict)

    def keep(self, rows: np.ndarray) -> Self:
        self.values, self.within = self.values[rows], [factor[rows] for factor in self.within]
        return self

    def omit(self, people: pd.Index, reason: str) -> None:
        if len(people := people.unique().difference(list(self.omitted))):
            self.omitted |= dict.fromkeys(people, reason)
            self.notes.append(f"People left out ({reason}): {len(people)}.")
            self.keep(~self.values.index.isin(people))


def compute(run: Run) -> MixedModelFits:
    assert run.study.config.mixed_models
    return fit_mixed_models(run.study.main, run.study.config.mixed_models, run.study.supplements)


def fit_mixed_models(
    analysis: Analysis, config: MixedModels, supplements: dict[str, pd.DataFrame]
) -> MixedModelFits:
    """Tests, marginal means and comparisons. A model that cannot be fitted leaves a note."""
    cohort, behaviour = analysis.cohort, analysis.measured.behaviour
    design = _Design(
        cohort.participants["group"],
        group_factors(cohort, analysis.groups),
        [*map(cohort.numbers, config.confounds), *map(cohort.labels, config.categorical_confounds)],
        cohort.labels(config.site) if config.site else None,
    )
    names = chosen_measures(behaviour, config.measures)
    measures = [_of_behaviour(analysis, name) for name in names]
    for number, source in enumerate(config.measure_files, 1):
        measures += _from_file(supplements[MEASURE_FILE.format(number)], source)
    parts = [_model(measure, design) for measure in measures]
    if ORDER in supplements:
        effects = _order_effects(behaviour, names, supplements[ORDER], design)
        parts.append(MixedModelFits(order_effects=effects))
    return MixedModelFits.stack(parts)


def _model(measure: _Measure, design: _Design) -> MixedModelFits:
    try:
        model = _fit(measure, design)
    except NotEstimable as reason:
        measure.notes.append(f"Not fitted: {reason}.")
        results = MixedModelFits()
    else:
        results = MixedModelFits(
            mixed_model_tests=model.tests(),
            mixed_model_means=model.means(),
            mixed_model_comparisons=model.comparisons(),
            mixed_model_fits=_describe_fit(measure, model),
        )
    omitted = pd.DataFrame(measure.omitted.items(), columns=["participant", "reason"])
    remarks = MixedModelFits(
        mixed_model_notes=pd.DataFrame({"note": measure.notes}), mixed_model_omissions=omitted
    )
    return MixedModelFits.stack([results, remarks]).map(
        lambda rows: labelled_first(rows, measure=measure.name) if len(rows) else NO_TABLE
    )


def _of_behaviour(analysis: Analysis, name: str) -> _Measure:
    table, within = analysis.measured.behaviour.set_index("participant"), []
    if name == "accuracy" and len(by_phase := analysis.measured.phase_accuracy):
        table = by_phase.set_index("participant")
        within.append(ordered(table["phase"]))
    if "condition" in table:
        within += [
            ordered(table["condition"].map(levels).rename(column), levels)
            for column, levels in analysis.cohort.conditions.items()
        ]
    return _Measure(name, MEASURES[name], table[name].astype(float), within)


def _from_file(table: pd.DataFrame, source: MeasureFile) -> Iterator[_Measure]:
    cell = table.groupby([table.index.to_numpy(), *(table[c].to_numpy() for c in source.within)])
    first = cell.cumcount().to_numpy() == 0
    within = [ordered(table[column]) for column in source.within]
    for name in source.measures:
        measure = _Measure(name, name, cell[name].transform("mean"), within).keep(first)
        if not first.all():
            measure.notes.append("A participant's rows for the same cell were averaged.")
        yield measure


def _fit(measure: _Measure, design: _Design) -> Factorial:
    """Fit on the people who can take part, noting on `measure` each departure from the design."""
    _keep_complete(measure, design)
    people = measure.values.index
    between = _crossed_or_joined([factor.loc[people] for factor in design.between], measure)
    within = _crossed_or_joined(measure.within, measure)
    if not (between or within or design.confounds):
        raise NotEstimable("there are no groups, repeated measures or confounds to test")
    if factors := [*between, *within]:
        sizes = _joined(factors).value_counts()
        if len(small := sizes.index[sizes < FEWEST_PEOPLE]):
            raise NotEstimable(
                f"fewer than {FEWEST_PEOPLE} people have a value in {listing(small)}"
            )
    model = fit_factorial(
        measure.values,
        factors,
        [confound.loc[people] for confound in design.confounds],
        None if design.site is None else design.site.loc[people],
    )

    variances = model.fit.variances
    if design.site is not None and "site" not in variances:
        measure.notes.append(
            f"No intercept for {design.site.name}: the design cannot identify its variance."
        )
    if within and "participant" not in variances:
        measure.notes.append("No intercept for participants: too few have repeated values.")
    return model


def _keep_complete(measure: _Measure, design: _Design) -> None:
    measure.keep(measure.values.notna().to_numpy())
    if measure.values.empty:
        raise NotEstimable("nobody has a value")
    measure.omit(design.group.index.difference(measure.values.index), "no value")
    for column in [*design.confounds, *([] if design.site is None else [design.site])]:
        measure.omit(column.index[column.isna()], f"no {column.name}")
    group = design.group[measure.values.index.unique()]
    for name, members in group.groupby(group):
        if len(members) < FEWEST_PEOPLE:
            measure.omit(members.index, f"fewer than {FEWEST_PEOPLE} in {name}")
    if measure.values.empty:
        raise NotEstimable("nobody is left")
    n_values = measure.values.index.value_counts()
    if partial := (n_values < n_values.max()).sum():
        measure.notes.append(f"People who lack some repeated values, and are kept: {partial}.")


def _crossed_or_joined(factors: list[pd.Series], measure: _Measure) -> list[pd.Series]:
    """The factors that vary, or one factor of their combinations if some combination is empty."""
    factors = [factor for factor in factors if factor.nunique() > 1]
    if len(factors) < 2:
        return factors
    joined = _joined(factors)
    if joined.nunique() == math.prod(factor.nunique() for factor in factors):
        return factors
    measure.notes.append(
        f"Some combinations of {listing(factor.name for factor in factors)} are empty, so the "
        "others form one factor, with no separate main effects."
    )
    return [ordered(joined)]


def _joined(factors: list[pd.Series]) -> pd.Series:
    labels = ["/".join(cell) for cell in zip(*factors, strict=True)]
    return pd.Series(labels, factors[0].index, name="/".join(str(f.name) for f in factors))


def _describe_fit(measure: _Measure, model: Factorial) -> pd.DataFrame:
    people = measure.values.index
    size = {"label": measure.label, "n_people": people.nunique(), "n_values": len(people)}
    variances = dict(model.fit.variances)
    parts = {name: variances.pop(name, math.nan) for name in ("site", "participant", "residual")}
    parts["participant_by_factor"] = sum(variances.values()) if variances else math.nan
    sds = {f"sd_{name}": math.sqrt(variance) for name, variance in parts.items()}
    return pd.DataFrame([size | sds])


def _order_effects(
    behaviour: pd.DataFrame, measures: list[str], order: pd.DataFrame, design: _Design
) -> pd.DataFrame:
    """Within each condition, the position at which it was done as one more categorical term."""
    rows = []
    for name in measures:
        for condition, part in behaviour.groupby("condition", observed=True):
            given = order[order["condition"] == condition].set_index("participant")["position"]
            position = given.map("{:g}".format).astype(str).reindex(design.group.index)
            measure = _Measure(name, name, part.set_index("participant")[name].astype(float), [])
            try:
                model = _fit(measure, replace(design, confounds=[*design.confounds, position]))
                test = model.tests().iloc[-1].drop("term").to_dict()
            except NotEstimable as reason:
                test = {}
                measure.notes.append(f"Not fitted: {reason}.")
            where = {"measure": name, "condition": condition, "n": len(measure.values)}
            rows.append(where | test | {"note": " ".join(measure.notes)})
    columns = ["measure", "condition", "n", "F", "df_effect", "df_error", "p", "note"]
    return pd.DataFrame(rows, columns=columns)
