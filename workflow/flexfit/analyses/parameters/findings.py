"""Which differences hold under the headline model, and what qualifies them."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.design import Comparison
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters, named
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.recovery import Recoveries
from flexfit.analyses.section import Run
from flexfit.models.cards import Model
from flexfit.report.chapter import Finding, listed


def findings(section: Parameters, run: Run) -> Iterator[Finding]:
    headline = run.study.models[run.section(ModelComparison).headline]
    own = section.of_model(headline.name)
    if len(own.contrasts):
        yield from _effects(own.contrasts, headline, run)
        yield from _qualifications(section, headline, run)
    if len(own.parameter_flags):
        yield from _flags(own.parameter_flags, headline)


def _effects(rows: pd.DataFrame, headline: Model, run: Run) -> Iterator[Finding]:
    study = run.study
    sound, ranking = rows[rows["converged"]], run.section(ModelComparison).model_ranking
    why = ""
    if len(study.models) > 1:
        why = ", which has the highest score over the contrasted groups"
        why += "" if ranking["reliable"].all() else " (though not every score is reliable)"
    if sound.empty:
        yield Finding(
            f"No difference is declared, because {headline.label}'s fits did not converge."
        )
        return
    count = int(sound["credible"].sum())
    family = rows["simultaneous_low"].count()
    allowed = {1: "the one comparison", 2: "both comparisons"}.get(
        family, f"all {family} comparisons"
    )
    outcome = {0: "no difference holds", 1: "one difference holds"}.get(
        count, f"{count} differences hold"
    )
    yield Finding(
        f"Under the {headline.title} model ({headline.label}){why}, {outcome} after allowing for "
        f"{allowed}{':' if count else '. That does not show that there is none.'}"
    )
    near = sound.dropna(subset="simultaneous_low").query("hdi_low * hdi_high > 0")
    if not count and len(near):
        yield Finding(
            f"Taken singly, {len(near)} of their 95% HDIs would exclude zero. Among several "
            "comparisons, chance alone does that too often to count.",
            "detail",
        )
    credible, analysis = sound[sound["credible"]], study.main
    for _, row in credible.iterrows():
        where = ""
        if "condition" in row and row["kind"] in ("groups", "strata"):
            where = (
                " averaged over conditions"
                if row["condition"] not in study.main.cohort.conditions.index
                else f" in {row['condition']}"
            )
        spread = "{hdi_low:.2g} to {hdi_high:.2g}"
        spread += "; effect size {effect_size:.2f}" if pd.notna(row["effect_size"]) else ""
        spread = spread.format_map(row.to_dict()).replace("-", "−")
        adjusted = f", adjusted for {listed(study.main.covariates)}" if row["adjusted"] else ""
        yield Finding(
            f"{row['contrast']}{where}: {named(headline, row['parameter'])} is "
            f"{'higher' if row['mean'] > 0 else 'lower'} by {abs(row['mean']):.2g} (95% HDI of the "
            f"difference {spread}{adjusted}).{_doubts(row, run)}"
            + unproven_specificity(row, credible, analysis.comparisons),
            "detail",
        )
    if len(sound) < len(rows):
        yield Finding(
            f"Nothing is declared about {listed(rows['contrast'][~rows['converged']])}: a fit did "
            "not converge."
        )


def unproven_specificity(claim: pd.Series, credible: pd.DataFrame, design: list[Comparison]) -> str:
    """A difference that holds here and not there need not differ between here and there."""
    place = claim["contrast"], claim.get("condition", "")
    own = next(c for c in design if (c.name, c.condition) == place)
    crossed = [c for c in design if c.kind == "interaction"]
    tests: dict[str, list[Comparison]] = {}
    if own.kind == "conditions" and any(c.groups != own.groups for c in design):
        tests["groups"] = [
            c for c in crossed if c.conditions == own.conditions and set(own.groups) < set(c.groups)
        ]
    if own.kind == "groups":
        if wider := [c for c in design if c.kind == "strata" and set(own.groups) < set(c.groups)]:
            tests["strata"] = wider
        if crossed and len(own.conditions) == 1:
            tests["conditions"] = [
                c for c in crossed if c.groups == own.groups and own.condition in c.conditions
            ]
    holding = set(credible["contrast"][credible["parameter"] == claim["parameter"]])
    unproven = [over for over, found in tests.items() if holding.isdisjoint(c.name for c in found)]
    if not unproven:
        return ""
    return f" The data do not show that this effect differs between {listed(unproven, 'or')}."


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


def _verdicts(contrasts: pd.DataFrame, model: str) -> pd.Series:
    """1, -1 or 0 for each of the model's converged contrasts."""
    rows = contrasts[(contrasts["model"] == model) & contrasts["converged"]]
    keys = [key for key in ("contrast", "condition", "parameter") if key in rows]
    return (rows["credible"] * rows["mean"].gt(0).map({True: 1, False: -1})).set_axis(
        pd.MultiIndex.from_frame(rows[keys])
    )


def _disagreements(first: pd.Series, second: pd.Series) -> list[str]:
    """Contrasts that differ on a parameter that both have, or on whether they show anything."""
    shared = first.index.intersection(second.index)
    differing = shared[first[shared] != second[shared]].get_level_values("contrast")
    anything = pd.concat([v.ne(0).groupby("contrast").any() for v in (first, second)], axis=1)
    return [*differing, *anything.index[anything.nunique(axis=1) > 1]]


def _qualifications(section: Parameters, headline: Model, run: Run) -> Iterator[Finding]:
    study, contrasts = run.study, section.contrasts
    own = _verdicts(contrasts, headline.name)
    tied = run.section(ModelComparison).model_ranking.query("tied and not best")["model"]
    for rival in tied:
        if disputed := _disagreements(own, _verdicts(contrasts, rival)):
            yield Finding(
                f"The data cannot tell {headline.label} from {study.models[rival].label} over "
                f"these groups, and the two disagree on what holds for {listed(disputed)}."
            )
    if len(tasks := section.task_differences):
        for contrast, rows in tasks.groupby("contrast", sort=False):
            features = (
                f"{r.feature} {r.first:.3g} against {r.second:.3g}" for r in rows.itertuples()
            )
            yield Finding(
                f"The groups in {contrast} did different tasks ({listed(features)}), which alone "
                "can move the parameters."
            )
    if not study.main.covariates.columns.empty:
        between = contrasts.query("kind != 'conditions' and parameter != 'guess_share'")
        if len(plain := between["contrast"][~between["adjusted"]]):
            yield Finding(
                f"The covariates' ranges barely overlap in {listed(plain)}, so it is not adjusted "
                "for them."
            )


def _flags(own: pd.DataFrame, headline: Model) -> Iterator[Finding]:
    wording = {
        "prior dominates": "the prior, more than the data, sets",
        "piled up at a bound": "estimates pile up at a bound of",
    }
    for (flag, name), rows in own.groupby(["flag", "parameter"], sort=False):
        if not (parameter := headline.parameters[str(name)]).nuisance:
            yield Finding(
                f"In {listed(rows['group'])}, {wording[str(flag)]} {headline.label}'s "
                f"{parameter.symbol}."
            )
