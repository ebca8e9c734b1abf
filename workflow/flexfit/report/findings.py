"""The sentences that open the report. Each claims only what a table's own verdict allows."""

from collections.abc import Iterable, Iterator

import pandas as pd
from scipy.special import bdtrc

from flexfit.behaviour import MEASURES
from flexfit.contrasts.comparisons import Comparison, comparisons
from flexfit.models.cards import Model
from flexfit.study.loading import Study
from flexfit.summaries import LEVEL
from flexfit.tables import Tables

MOST_NAMED = 8


def listed(words: Iterable[str], last: str = "and") -> str:
    items = list(dict.fromkeys(words))
    if len(items) > MOST_NAMED:
        items[MOST_NAMED - 1 :] = [f"{len(items) - MOST_NAMED + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def cautions(tables: Tables) -> list[str]:
    """What failed a check. These also end the run's messages."""
    found = []
    if (fits := tables.get("variation_diagnostics", tables.get("diagnostics"))) is not None:
        names = fits["model"] + " in " + fits["group"]
        if "variation" in fits:
            names += " (" + fits["variation"] + ")"
        if len(failed := (names + ": " + fits["misses"])[~fits["converged"]]):
            found.append(
                f"{len(failed)} of {len(fits)} fits did not converge "
                f"({'; '.join(failed[:MOST_NAMED])}). "
                "Results built on them are marked, and no winner or effect is declared from them. "
                "If they only lack draws, raise sampling.max_rounds. If they diverge or miss a "
                "mode, narrow or fix a parameter that the data do not identify."
            )
        if len(failed := names[fits["converged"] & ~fits["score_reliable"]]):
            found.append(
                f"The leave-one-out score is unreliable for {listed(failed)}, so no winner is "
                "declared there. Raising sampling.max_refits may mend it."
            )
    if (tests := tables.get("calibration_tests")) is not None and not tests["uniform"].all():
        found.append(f"Calibration failed for {listed(tests['model'][~tests['uniform']])}.")
    return found


def findings(study: Study, tables: Tables) -> list[str]:
    sentences: list[str] = []
    if study.analyses:
        headline = study.models[tables["model_ranking"].query("best")["model"].iloc[0]]
        sentences += _winners(study, tables)
        sentences += _chance(tables)
        best = tables["model_weights"].query("best")[["group", "model"]]
        sentences += failed_checks(tables["predicted_behaviour"].merge(best))
        if "contrasts" in tables:
            sentences += _effects(study, tables, headline)
            sentences += _qualifications(study, tables, headline)
        sentences += _flags(tables, headline)
    sentences += _unrecovered(study, tables)
    sentences += _confusions(study, tables)
    sentences += _power(study, tables)
    return sentences


def _winners(study: Study, tables: Tables) -> Iterator[str]:
    if len(study.models) < 2:
        return
    verdicts: dict[str, list[str]] = {}
    for group, rows in tables["model_weights"].groupby("group", sort=False):
        tied = rows[rows["tied"]].sort_values("elpd", ascending=False)["model"]
        names = listed(study.models[name].label for name in tied)
        if not rows["reliable"].all():
            verdict = "no model is declared best, because a fit or its score failed a check"
        elif rows["winner"].any():
            verdict = f"{names} predicts left-out participants clearly best"
        else:
            verdict = f"the data cannot tell {names} apart"
        verdicts.setdefault(verdict, []).append(str(group))
    for verdict, groups in verdicts.items():
        yield f"In {'this cohort' if groups == ['all'] else listed(groups)}, {verdict}."


def _chance(tables: Tables) -> Iterator[str]:
    best = tables["model_weights"].query("best")[["group", "model"]]
    tests = tables["predictive_tests"].merge(best).query("reliable")
    if len(poor := tests["group"][~tests["above_chance"]]):
        yield f"Even the best-scoring model is not clearly better than chance in {listed(poor)}."
    if len(good := tests[tests["above_chance"]]):
        span = " to ".join(sorted({f"{a:.0%}" for a in good["accuracy"].agg(["min", "max"])}))
        where = (
            ""
            if len(best) == 1
            else " in every group"
            if len(good) == len(best)
            else f" in {listed(good['group'])}"
        )
        yield (
            f"The best-scoring model predicts left-out participants better than chance{where}. "
            f"Its one-step-ahead draws match {span} of the observed choices."
        )


def _named(model: Model, parameter: str) -> str:
    quantity = model.quantities[parameter]
    return f"{quantity.meaning} ({quantity.symbol})"


def _effects(study: Study, tables: Tables, headline: Model) -> Iterator[str]:
    rows = tables["contrasts"][tables["contrasts"]["model"] == headline.name]
    sound, ranking = rows[rows["converged"]], tables["model_ranking"]
    why = ""
    if len(study.models) > 1:
        why = ", which has the highest score over the contrasted groups"
        why += "" if ranking["reliable"].all() else " (though not every score is reliable)"
    if sound.empty:
        yield f"No difference is declared, because {headline.label}'s fits did not converge."
        return
    count = int(sound["credible"].sum())
    family = rows["simultaneous_low"].count()
    allowed = {1: "the one comparison", 2: "both comparisons"}.get(
        family, f"all {family} comparisons"
    )
    outcome = {0: "no difference holds", 1: "one difference holds"}.get(
        count, f"{count} differences hold"
    )
    yield (
        f"Under the {headline.title} model ({headline.label}){why}, {outcome} after allowing for "
        f"{allowed}{':' if count else '. That does not show that there is none.'}"
    )
    near = sound.dropna(subset="simultaneous_low").query("hdi_low * hdi_high > 0")
    if not count and len(near):
        yield (
            f"\tTaken singly, {len(near)} of their 95% HDIs would exclude zero. Among several "
            "comparisons, chance alone does that too often to count."
        )
    cohort, credible = study.main.cohort, sound[sound["credible"]]
    cells = cohort.groups.loc[study.main.sizes.index]
    design = comparisons(cells, study.main.groups.contrast, cohort.conditions)
    for _, row in credible.iterrows():
        where = ""
        if "condition" in row and row["kind"] in ("groups", "strata"):
            where = (
                " averaged over conditions"
                if row["condition"] not in study.main.cohort.conditions.index
                else f" in {row['condition']}"
            )
        spread = "{hdi_low:.2g} to {hdi_high:.2g}; effect size {effect_size:.2f}"
        spread = spread.format_map(row.to_dict()).replace("-", "−")
        adjusted = f", adjusted for {listed(study.main.covariates)}" if row["adjusted"] else ""
        yield (
            f"\t{row['contrast']}{where}: {_named(headline, row['parameter'])} is "
            f"{'higher' if row['mean'] > 0 else 'lower'} by {abs(row['mean']):.2g} (95% HDI of the "
            f"difference {spread}{adjusted}).{_doubts(tables, row)}"
            + unproven_specificity(row, credible, design)
        )
    if len(sound) < len(rows):
        yield (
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


def failed_checks(checks: pd.DataFrame) -> Iterator[str]:
    """Says so if more observed measures lie outside their 95% HDIs than chance explains."""
    checks = checks[checks["converged"] & (checks["measure"] != "error_rate")]
    failed = ~checks["observed"].between(checks["hdi_low"] - 1e-9, checks["hdi_high"] + 1e-9)

    def surprise(failures: pd.Series) -> float:
        return bdtrc(failures.sum() - 1, len(failures), 1 - LEVEL)

    # One group's failures must not be lost among the other groups' passes.
    by_group = failed.groupby(checks["group"]).agg(surprise)
    if surprise(failed) < 0.05 or (by_group * len(by_group) < 0.05).any():
        measures = checks["measure"][failed].value_counts().index.map(MEASURES).str.lower()
        groups = list(checks["group"][failed].unique())
        yield (
            f"The best-scoring model fails {failed.sum()} of {len(checks)} predictive checks: the "
            f"observed value lies outside its 95% HDI for {listed(measures)}"
            f"{'' if groups == ['all'] else f' in {listed(groups)}'}. A right model fails about "
            "one in twenty, so this one misses some behaviour. Read its parameters with care."
        )


def _doubts(tables: Tables, row: pd.Series) -> str:
    doubts, key = "", row[["model", "parameter"]]
    if (recovery := tables.get("recovery_parameters")) is not None:
        own = recovery[(recovery[key.index] == key).all(axis=1)]
        doubts += "" if own["recovered"].all() else " This design recovers that parameter poorly."
    if (priors := tables.get("prior_sensitivity")) is not None:
        key = row[row.index.intersection(["contrast", "condition", "model", "parameter"])]
        own = priors[(priors[key.index] == key).all(axis=1)]
        doubts += " It is sensitive to the priors." if own["sensitive"].any() else ""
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


def _qualifications(study: Study, tables: Tables, headline: Model) -> Iterator[str]:
    contrasts = tables["contrasts"]
    own = _verdicts(contrasts, headline.name)
    tied = tables["model_ranking"].query("tied and not best")["model"]
    for rival in tied:
        if disputed := _disagreements(own, _verdicts(contrasts, rival)):
            yield (
                f"The data cannot tell {headline.label} from {study.models[rival].label} over "
                f"these groups, and the two disagree on what holds for {listed(disputed)}."
            )
    if (tasks := tables.get("task_differences")) is not None:
        for contrast, rows in tasks.groupby("contrast", sort=False):
            features = (
                f"{r.feature} {r.first:.3g} against {r.second:.3g}" for r in rows.itertuples()
            )
            yield (
                f"The groups in {contrast} did different tasks ({listed(features)}), which alone "
                "can move the parameters."
            )
    if not study.main.covariates.columns.empty:
        between = contrasts[contrasts["kind"] != "conditions"]
        if len(plain := between["contrast"][~between["adjusted"]]):
            yield (
                f"The covariates' ranges barely overlap in {listed(plain)}, so it is not adjusted "
                "for them."
            )
    if (simulated := tables.get("simulated_differences")) is not None:
        clear = simulated[
            (simulated["model"] == headline.name)
            & simulated["observed_is_clear"]
            & simulated["converged"]
        ]
        if len(missed := clear[~clear["reproduced"]]):
            places = missed.filter(["contrast", "condition"]).agg(", ".join, axis=1)
            names = missed["measure"].map(MEASURES).str.lower() + " (" + places + ")"
            yield (
                f"Playing freely, {headline.label} does not reproduce the observed gap in "
                f"{listed(names, 'or')}. Each gap is judged by its own 95% interval, so even a "
                "right model misses some."
            )


def _flags(tables: Tables, headline: Model) -> Iterator[str]:
    if (flags := tables.get("parameter_flags")) is not None:
        own = flags[flags["model"] == headline.name]
        wording = {
            "prior dominates": "the prior, more than the data, sets",
            "piled up at a bound": "estimates pile up at a bound of",
        }
        for (flag, name), rows in own.groupby(["flag", "parameter"], sort=False):
            if not (parameter := headline.parameters[str(name)]).nuisance:
                yield (
                    f"In {listed(rows['group'])}, {wording[str(flag)]} {headline.label}'s "
                    f"{parameter.symbol}."
                )
    guessers = tables.get("participants_at_chance")
    if guessers is not None and (count := guessers["reliable"].sum()):
        yield (
            f"For {count} of the {tables['groups']['n'].sum()} participants, no model "
            "predicts better than a coin. They are kept, and their estimates lean on their group's."
        )


def _unrecovered(study: Study, tables: Tables) -> Iterator[str]:
    if (recovery := tables.get("recovery_parameters")) is not None:
        for name, rows in recovery[~recovery["recovered"]].groupby("model", sort=False):
            model = study.models[str(name)]
            worst = rows.groupby("parameter", sort=False)["correlation"].min()
            names = [
                f"{quantity.symbol} (r = {r:.2f})"
                for parameter, r in worst.items()
                if not (quantity := model.quantities[str(parameter)]).nuisance
            ]
            if names:
                yield (
                    f"This design cannot recover individual values of {model.label}'s "
                    f"{listed(names, 'or')} well."
                )


def _confusions(study: Study, tables: Tables) -> Iterator[str]:
    if (table := tables.get("recovery_models")) is not None and len(study.models) > 1:
        pairs = [
            f"{study.models[r.fitted].label} wins {r.wins} of {r.replicates} groups simulated from "
            f"{study.models[r.model].label}"
            + (f" as fitted to {r.group}" if table["group"].nunique() > 1 else "")
            for r in table[table["confused"]].itertuples()
        ]
        if pairs:
            yield f"This design cannot reliably tell some models apart: {listed(pairs)}."
        else:
            yield "In simulation, no model won a fifth or more of another model's replicates."


def _power(study: Study, tables: Tables) -> Iterator[str]:
    if (table := tables.get("power")) is None or not (settings := study.config.power):
        return
    model = study.models[settings.model]
    claims = table[table["effect"] & (table["test"] == "report's claim")]
    for name, size in settings.effect.items():
        chances = (
            f"{r.rate:.0%} ({r.rate_low:.0%} to {r.rate_high:.0%}) "
            f"with {r.n_other} and {r.n_reference} people and {r.trials} trials"
            for r in claims[claims["parameter"] == name].itertuples()
        )
        yield (
            f"A difference of {size:g} in {_named(model, name)} would be reported with a chance of "
            f"{'; '.join(chances)}. The ranges are 95% intervals for the Monte Carlo error."
        )
