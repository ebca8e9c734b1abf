"""Which differences and slopes hold under the headline models, and what qualifies them."""

from collections.abc import Callable, Iterator

import pandas as pd

from flexfit.analyses import wording
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters, named
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.recovery import Recoveries
from flexfit.analyses.section import Run
from flexfit.files import slugs
from flexfit.inference.hierarchy import varies_by
from flexfit.models.cards import Model
from flexfit.report.chapter import Finding, capital, estimate, listed

type Namer = Callable[[str], str]

FLAGS = {
    "prior dominates": "the prior, more than the data, sets",
    "piled up at a bound": "estimates pile up at a bound of",
}


def findings(section: Parameters, run: Run) -> Iterator[Finding]:
    comparison, explained = run.section(ModelComparison), set[str]()
    for name in comparison.headlined:
        model, own = run.study.models[name], section.of_model(name)
        call = _namer(model, explained)
        if own.contrasts.empty and len(estimates := own.group_parameters):
            yield from _estimates(comparison.of_headlines(estimates), model, call, run)
        if len(rows := _judged(own, run)):
            yield from _effects(rows, model, call, run)
        if len(own.contrasts):
            yield from _rivals(section.contrasts, model, run)
        if len(flags := own.parameter_flags):
            yield from _flags(comparison.of_headlines(flags), model, run)
    yield from _qualifications(section, run)


def _namer(model: Model, explained: set[str]) -> Namer:
    """Names a quantity, and says what it means the first time."""

    def call(name: str) -> str:
        text, explanation = named(model, name), model.quantities[name].explanation
        is_new = explanation and text not in explained
        explained.add(text)
        return f"{text[:-1]}: {explanation})" if is_new else text

    return call


def _judged(own: Parameters, run: Run) -> pd.DataFrame:
    """The contrasts and slopes that could be claimed, all on the parameters' own scales."""
    rows = own.contrasts
    if len(slopes := own.covariate_slopes):
        where = " in " + slopes["group"] if len(run.study.main.sizes) > 1 else ""
        slopes = slopes.assign(kind="slope", contrast=slopes["covariate"] + where)
        rows = pd.concat([rows, slopes], ignore_index=True)
    if rows.empty:
        return rows
    rows = rows[rows["headlined"]].dropna(subset="simultaneous_low")
    rows.update(rows.filter(like="natural_").rename(columns=lambda c: c.removeprefix("natural_")))
    names = {"hdi_low": "low", "hdi_high": "high", "credible": "holds"}
    return rows.rename(columns=names).assign(quantity=rows["parameter"])


def _figure(kind: str, model: Model, run: Run) -> str:
    return f"{kind}_{slugs(run.study.models)[model.name]}"


def _effects(every: pd.DataFrame, model: Model, call: Namer, run: Run) -> Iterator[Finding]:
    if (rows := every[every["converged"]]).empty:
        yield Finding(f"No difference is declared, because {model.label}'s fits did not converge.")
        return
    under = f"{_where(rows, model, run)}under the {model.title} model ({model.label})"
    yield Finding(capital(f"{under}, {wording.tally(rows)}"))
    yield from _differences(rows[rows["kind"].isin(wording.BETWEEN)], model, call, run)
    for kind in ("slope", "slopes"):
        own = rows[rows["kind"] == kind]
        for _, each in own.groupby("covariate", sort=False) if len(own) else ():
            yield from _slopes(each, model, call, run)
    if len(failed := every["contrast"][~every["converged"]]):
        yield Finding(f"Nothing is declared about {listed(failed)}: a fit did not converge.")


def _where(rows: pd.DataFrame, model: Model, run: Run) -> str:
    """What a model speaks for, if others speak too."""
    heads = run.section(ModelComparison).headline_models
    if (own := heads["model"] == model.name).all():
        return ""
    places = [f"in {listed(heads['stratum'][own])}"] if own.any() else []
    return listed(places + ["between strata"] * bool(rows["kind"].eq("strata").any())) + ", "


def _differences(rows: pd.DataFrame, model: Model, call: Namer, run: Run) -> Iterator[Finding]:
    analysis, figure = run.study.main, _figure("contrasts", model, run)
    for _, row in wording.worth_stating(rows).iterrows():
        design = analysis.comparisons_by(varies_by(model, row["parameter"]))
        own = wording.comparison_of(row, design)
        adjusted = f"; adjusted for {listed(analysis.covariates)}" if row["adjusted"] else ""
        holding = rows["contrast"][rows["holds"] & (rows["parameter"] == row["parameter"])]
        yield Finding(
            wording.difference(row, own, call(row["parameter"]), wording.size(row, more=adjusted))
            + _doubts(row, run)
            + wording.unproven_specificity(own, holding, design),
            "effect",
            figure,
        )
    spans = {name: p.range[1] - p.range[0] for name, p in model.free.items()}
    yield from wording.ruled_out(rows.assign(span=rows["parameter"].map(spans)), call, figure)


def _slopes(rows: pd.DataFrame, model: Model, call: Namer, run: Run) -> Iterator[Finding]:
    """Of one covariate: its slopes, or else their differences between conditions."""
    analysis, first = run.study.main, rows.iloc[0]
    covariate, plain = first["covariate"], first["kind"] == "slope"
    figure = _figure("slopes" if plain else "slope_contrasts", model, run)
    for _, row in rows[rows["holds"]].iterrows():
        name, size = call(row["parameter"]), wording.size(row)
        if plain:
            where = wording.cell(row, len(analysis.sizes) > 1, "in {}, ")
            way = "higher" if row["mean"] > 0 else "lower"
            text = capital(f"{where}{name} is {way} by {size} {_step(row, run)}.")
        else:
            design = analysis.comparisons_by(varies_by(model, row["parameter"]))
            where = row["contrast"].removeprefix(f"{covariate} × ({row['condition']})")
            own = next(each for each in design if each.name == row["condition"] + where)
            text = wording.difference(row, own, f"the slope of {name} on {covariate}", size)
        yield Finding(text + _doubts(row, run), "effect", figure)
    if len(rest := rows[~rows["holds"]]):
        reach = rest[["low", "high"]].abs().max(axis=1).groupby(rest["parameter"], sort=False).max()
        other, which = (" other", "Among the rest, the") if len(rest) < len(rows) else ("", "The")
        what = "slope" if plain else "difference between the conditions' slopes"
        yield Finding(
            f"No{other} {what} on {covariate} holds. {which} 95% HDIs rule out "
            f"{f'a change, {_step(first, run)},' if plain else 'one'} larger than "
            f"{wording.limits(reach, call)}.",
            figure=figure,
        )


def _step(slope: pd.Series, run: Run) -> str:
    name = slope["covariate"]
    if slope["categorical"]:
        return f"for {name}"
    scale = {each.column: each.scale for each in run.study.main.adjusted_for}.get(name)
    return f"for each rise of {f'{scale:g}' if scale else 'one SD'} in {name}"


def _estimates(rows: pd.DataFrame, model: Model, call: Namer, run: Run) -> Iterator[Finding]:
    """With nothing to contrast, the estimates themselves are the result."""
    several = len(run.study.main.sizes) > 1
    if not rows["converged"].all():
        where = f" in {listed(rows['group'][~rows['converged']])}" if several else ""
        yield Finding(f"No estimate is stated{where}, because {model.label} did not converge.")
    for name, own in rows[rows["converged"]].groupby("parameter", sort=False):
        if not model.quantities[str(name)].nuisance:
            each = (
                estimate(row["mean"], row["hdi_low"], row["hdi_high"])
                + (f" in {row['group']}" if several else "")
                for _, row in own.iterrows()
            )
            yield Finding(
                f"Under {model.label}, the population's mean {call(str(name))} is {listed(each)}.",
                figure=_figure("parameters", model, run),
            )


def _doubts(claim: pd.Series, run: Run) -> str:
    """What the validation targets, if they were run, hold against a claim."""

    def about(table: pd.DataFrame) -> pd.DataFrame:
        keys = table.columns.intersection(["contrast", "condition", "model", "parameter"])
        return table[(table[keys] == claim[keys]).all(axis=1)]

    doubts = ""
    if (
        run.has(Recoveries)
        and about(run.section(Recoveries).recovery_parameters)["recovered"].eq(False).any()
    ):
        doubts += " This design recovers that parameter poorly."
    if (
        run.has(PriorChecks)
        and about(run.section(PriorChecks).prior_sensitivity)["sensitive"].any()
    ):
        doubts += " It is sensitive to the priors."
    return doubts


def _verdicts(rows: pd.DataFrame) -> pd.Series:
    """1, -1 or 0 for each converged contrast."""
    rows = rows[rows["converged"]]
    signs = rows["credible"] * rows["mean"].gt(0).map({True: 1, False: -1})
    return signs.set_axis(
        pd.MultiIndex.from_frame(rows.filter(["contrast", "condition", "parameter"]))
    )


def _rivals(every: pd.DataFrame, model: Model, run: Run) -> Iterator[Finding]:
    """A tied model disagrees on a parameter that both have, or on whether anything differs."""
    comparison = run.section(ModelComparison)
    for rival, label in run.study.labels.items():
        tied = [
            each.name
            for each in run.study.main.comparisons
            if model.name == comparison.headline_of(each.groups) != rival
            and rival in comparison.tied_in(each.groups)
        ]
        rows = every[every["contrast"].isin(tied)]
        first, second = (_verdicts(rows[rows["model"] == name]) for name in (model.name, rival))
        shared = first.index.intersection(second.index)
        differing = shared[first[shared] != second[shared]].get_level_values("contrast")
        anything = pd.concat([v.ne(0).groupby("contrast").any() for v in (first, second)], axis=1)
        if disputed := [*differing, *anything.index[anything.nunique(axis=1) > 1]]:
            across = rows["kind"][rows["contrast"].isin(disputed)].eq("strata").all()
            yield Finding(
                f"{'Over all strata, the' if across else 'The'} data cannot tell {model.label} "
                f"from {label}, and the two disagree on what "
                f"holds for {listed(disputed)}.",
                figure=_figure("contrasts", run.study.models[rival], run),
            )


def _qualifications(section: Parameters, run: Run) -> Iterator[Finding]:
    if len(tasks := section.task_differences):
        for contrast, rows in tasks.groupby("contrast", sort=False):
            features = (
                f"{r.feature} {r.first:.3g} against {r.second:.3g}" for r in rows.itertuples()
            )
            yield Finding(
                f"The groups in {contrast} did different tasks ({listed(features)}), which alone "
                "can move the parameters."
            )
    if len(section.contrasts) and not run.study.main.covariates.columns.empty:
        between = section.contrasts.query(
            "kind not in ('conditions', 'slopes') and parameter != 'guess_share'"
        )
        if len(plain := between["contrast"][~between["adjusted"]]):
            yield Finding(
                f"The covariates' ranges barely overlap in {listed(plain)}, so it is not adjusted "
                "for them."
            )


def _flags(own: pd.DataFrame, model: Model, run: Run) -> Iterator[Finding]:
    for (flag, name), rows in own.groupby(["flag", "parameter"], sort=False):
        if not model.parameters[str(name)].nuisance:
            where = f"in {listed(rows['group'])}, " if len(run.study.main.sizes) > 1 else ""
            text = f"{where}{FLAGS[str(flag)]} {model.label}'s {named(model, str(name))}."
            yield Finding(capital(text), figure=_figure("parameters", model, run))
