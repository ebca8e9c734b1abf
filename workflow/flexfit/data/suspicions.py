"""Mistakes that pass as valid data, yet would spoil a fit.

Each check wants both overwhelming evidence and a large effect, so that honest cohorts pass
whether they are small, huge or careless.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.data.cells import listing, same
from flexfit.data.copies import duplicate_participants
from flexfit.data.notes import Note
from flexfit.data.trials import option_count

OVERWHELMING = 5.0
"""Standard errors; chance goes this far about once in three million."""


def suspicions(trials: pd.DataFrame, data: Data) -> list[str]:
    """A problem for each sign of a mistake, but for the checks that `data.accept` overrules."""
    checks: dict[str, Callable[[pd.DataFrame, Data], Iterator[str]]] = {
        "outcome_is_option": _outcome_is_option,
        "choice_is_accuracy": _choice_is_accuracy,
        "choice_is_side": _choice_is_side,
        "swapped_outcomes": _swapped_outcomes,
        "outcome_is_accuracy": _outcome_is_accuracy,
        "duplicate_participants": duplicate_participants,
        "unmarked_misses": _unmarked_misses,
        "restless_correct_option": _restless_correct_option,
        "one_sided_feedback": _one_sided_feedback,
    }
    answered = _with_history(trials)
    if answered.empty:
        return []
    found = {name: list(check(answered, data)) for name, check in checks.items()}
    # Either of these mistakes trips the checks after it as well, whose advice would mislead.
    if found["outcome_is_option"] and "outcome_is_option" not in data.accept:
        found["choice_is_accuracy"] = found["choice_is_side"] = found["swapped_outcomes"] = []
    if found["choice_is_accuracy"]:
        found["choice_is_side"] = found["swapped_outcomes"] = []
    return [
        f"{problem} If the data are right, add {name} to data.accept."
        for name, problems in found.items()
        if name not in data.accept
        for problem in problems
    ]


def changes_in(trials: pd.DataFrame, column: str) -> pd.Series:
    """1 where the column differs from the row before in its series, and 0 where it does not."""
    return 1 - same(trials[column], trials.groupby("series")[column].shift())


def _with_history(trials: pd.DataFrame) -> pd.DataFrame:
    won = np.sign(trials["outcome"]).clip(lower=0)
    chose_a, follows = same(trials["choice"], 1), trials["position"] > 0
    person, people = pd.factorize(trials["participant"])
    history = trials.assign(
        participant=pd.Categorical.from_codes(person, people),
        won=won,
        chose_a=chose_a,
        had_won=won.shift().where(follows),
        had_chosen_a=chose_a.shift().where(follows),
        stayed=1 - changes_in(trials, "choice"),
        right=same(trials["choice"], trials["correct_option"]),
        quarter=4 * trials["position"] // trials.groupby("series")["position"].transform("size"),
    )
    return history.dropna(subset="choice")


def _effect(trials: pd.DataFrame, cause: str, result: str, by: str | None = None) -> pd.DataFrame:
    """P(result | cause) − P(result | no cause) and its standard error, for each value of `by`."""
    known = trials[cause].notna() & trials[result].notna()
    x, y = trials[cause][known], trials[result][known]
    counts = pd.DataFrame({"n1": x, "k1": x * y, "n0": 1 - x, "k0": (1 - x) * y})
    counts = counts.groupby(trials[by][known] if by else np.zeros(len(x))).sum()
    # Agresti and Caffo's added counts keep the error honest for few or uniform trials.
    n1, n0 = counts["n1"] + 2, counts["n0"] + 2
    p1, p0 = (counts["k1"] + 1) / n1, (counts["k0"] + 1) / n0
    error = np.sqrt(p1 * (1 - p1) / n1 + p0 * (1 - p0) / n0)
    effects = pd.DataFrame({"effect": p1 - p0, "error": error, "z": (p1 - p0) / error})
    return effects[(counts["n1"] >= 5) & (counts["n0"] >= 5)]


def _feedback_column(data: Data) -> str:
    return f"Column {data.columns.outcome or data.columns.rewarded_option!r}"


def _outcome_is_option(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """Taking "A paid" for "won", or the reverse, turns the feedback round after choices of B."""
    stays = _effect(trials, "had_won", "stayed", "had_chosen_a")
    if _opposed(stays, 0.05) or _opposed(_effect(trials, "right", "won", "chose_a"), 0.25):
        advice = (
            "If it gives the option that paid, name it in data.columns.rewarded_option instead."
            if data.columns.outcome
            else "If it gives the feedback, name it in data.columns.outcome instead."
        )
        yield (
            f"{_feedback_column(data)}: what counts as a win works like one after a choice of one "
            f"option, but like a loss after the other. {advice}"
        )


def _opposed(effects: pd.DataFrame, least: float) -> bool:
    """Whether two effects of at least this size plainly have opposite signs."""
    z = effects["z"][(effects["effect"].abs() > least) & (effects["z"].abs() > 2)]
    return z.min() < 0 < z.max() and z.max() - z.min() > OVERWHELMING * np.sqrt(2)


def _swapped_outcomes(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    column = _feedback_column(data)
    coding = "data.outcomes" if data.columns.outcome else "its codes in data.codings"
    overall = _effect(trials, "right", "won")
    each = _effect(trials, "right", "won", "participant")
    everyone = (overall["z"] < -OVERWHELMING).any()
    people = each.index[each["z"] < -OVERWHELMING]
    if everyone or len(people):
        yield (
            f"{column}: the correct option loses more often than the other one"
            f"{'' if everyone else f' for {listing(people)}'}. Win and loss ({coding}) or "
            "the codes of the correct option seem to be swapped."
        )
        return
    each = _effect(trials, "had_won", "stayed", "participant")
    group = trials.groupby("participant")["group"].first()
    for label, members in each.groupby(group.reindex(each.index)):
        evidence = members["z"].sum() / np.sqrt(len(members))
        most = (members["effect"] < -0.1).mean() >= 0.75 and members["effect"].median() < -0.2
        if len(members) >= 3 and most and evidence < -OVERWHELMING:
            yield (
                f"{column}: people in group {label!r} repeat a choice far more often after a loss "
                f"than after a win. Win and loss seem to be swapped. Check {coding}."
            )


def _outcome_is_accuracy(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """The values alone cannot tell this from a task that never misleads, so the name counts too."""
    scored = trials.dropna(subset="right")
    named_so = re.search(r"corr|acc", data.columns.outcome or "", re.IGNORECASE)
    reverses_rarely = changes_in(scored, "correct_option").mean() < 0.25
    if named_so and reverses_rarely and (scored["right"] == scored["won"]).all():
        yield (
            f"Column {data.columns.outcome!r} is a win exactly when the choice is correct. If "
            "feedback was sometimes misleading, data.columns.outcome must be the feedback shown."
        )


def _choice_is_accuracy(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """One "option" wins whichever is correct or, where that is unknown, from start to end."""
    correct_options = trials["correct_option"].nunique()
    if option_count(trials) > 2 or (correct_options == 1 and not data.columns.correct):
        return
    by, parts = ("correct_option", 2) if correct_options == 2 else ("quarter", 4)
    each = _effect(trials, "choice", "won", by)
    overall = _effect(trials, "choice", "won")
    steady = len(each) == parts and ((each["effect"] > 0.3).all() or (each["effect"] < -0.3).all())
    if steady and (each["z"].abs() > 2).all() and (overall["z"].abs() > OVERWHELMING).any():
        yield (
            f"Column {data.columns.choice!r}: the same option wins more often throughout, as if "
            "nothing reversed. If it says whether the choice was right, give it as "
            "data.columns.correct, and give the chosen or the correct option too."
        )


def _choice_is_side(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """Feedback has nothing to do with the "option" chosen."""
    advice = (
        "If it holds a side or key, set data.columns.side_of_a or .side_of_correct; "
        "otherwise check the columns of the outcome and the correct option."
    )
    pays = _effect(trials, "right", "won")
    at_most = pays["effect"].abs() + 3 * pays["error"]
    if ((at_most < 0.08) | ((at_most < 0.2) & (pays["z"].abs() < 3))).any():
        yield (
            f"Column {data.columns.choice!r}: choosing the correct option wins no more often "
            f"than choosing the other. {advice}"
        )
        return
    # Even for a coin-flipper, the option that paid last time tends to pay again.
    a_paid = same(trials["chose_a"], trials["won"])
    pairs = pd.DataFrame({"before": a_paid.groupby(trials["series"]).shift(), "now": a_paid})
    lasts = _effect(pairs, "before", "now")
    skilled = trials["won"].mean() > 0.55 + OVERWHELMING * 0.5 / np.sqrt(len(trials))
    # Staying, and all effects on it, shrink with the number of options.
    chance = 1 / option_count(trials)
    aimless = trials["stayed"].mean() < 1.14 * chance
    unmoved = _is_nil(_effect(trials, "had_won", "stayed"), 0.2 * chance)
    if skilled and aimless and (lasts["effect"] + 2 * lasts["error"] < 0.12).any():
        yield (
            f"Column {data.columns.choice!r}: people win {trials['won'].mean():.0%} of trials, "
            f"yet their choices look like coin flips and neither option pays for long. {advice}"
        )
    elif aimless and pays.empty and _is_nil(lasts, 0.1) and unmoved:
        yield (
            f"Column {data.columns.choice!r}: the cohort as a whole ignores feedback, staying as "
            f"often after a loss as after a win, and neither option pays for long. {advice}"
        )


def _is_nil(effect: pd.DataFrame, most: float) -> bool:
    """Whether an effect is shown to be small, and not merely not shown."""
    return ((effect["effect"].abs() + 2 * effect["error"] < most) & (effect["z"].abs() < 3)).any()


def _restless_correct_option(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """People who follow feedback chose pictures, even if the column only says which one paid."""
    changes = changes_in(trials, "correct_option").dropna()
    restless = len(changes) >= 30 and changes.mean() - 3 * changes.sem() > 0.25
    if restless and not (_effect(trials, "had_won", "stayed")["z"] > 3).any():
        yield (
            f"The correct option changes on {changes.mean():.0%} of trials, and people do not "
            "repeat what won. If the choice and the correct option are keys or sides, give the "
            "pictures instead, or name the column of A's side in data.columns.side_of_a."
        )


def restless_note(trials: pd.DataFrame) -> list[Note]:
    changes = changes_in(trials, "correct_option")
    fact = (
        f"The correct option changes on {changes.mean():.0%} of trials. Check that its column "
        "gives the better option, not the one that paid (data.columns.rewarded_option) or a side"
    )
    return [Note(fact)] if changes.count() >= 50 and changes.mean() > 0.25 else []


def _one_sided_feedback(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """One code can be the better result in one condition and the worse in another."""
    if data.outcomes.win_above is not None and trials["won"].nunique() == 1 and len(trials) >= 30:
        yield (
            f"{_feedback_column(data)}: {'every' if trials['won'].any() else 'no'} amount is above "
            "data.outcomes.win_above. Set that between the good and the bad results."
        )
        return
    for part in ("condition", "run", "group"):
        won = trials.groupby(part)["won"].agg(["mean", "size"])
        lopsided = won["mean"][(won["size"] >= 30) & won["mean"].isin([0, 1])]
        if len(won) > 1 and len(lopsided):
            label, lacking = lopsided.index[0], "loss" if lopsided.iloc[0] else "win"
            level = label if part == "condition" else "CONDITION"
            yield (
                f"{_feedback_column(data)}: {part} {label!r} has no {lacking}. A win is the "
                "better of two results, even if it is 0. Give a condition its own codes, as in "
                f"data.outcomes.by_condition: {{{level}: {{win: 0, loss: -1}}}}."
            )
            return


def _unmarked_misses(trials: pd.DataFrame, data: Data) -> Iterator[str]:
    """Many programs score a timeout as a wrong response, and only its time gives it away."""
    rt = trials["rt"]
    untimed = trials[~(rt > 0) & ((rt > 0).groupby(trials["series"]).transform("mean") > 0.5)]
    found = []
    if len(untimed) >= 5 and (not untimed["won"].any() or _one_choice(untimed)):
        codes = ", ".join(f"{time:g}" for time in untimed["rt"].dropna().unique()[:3]) or '""'
        found.append((untimed, "no time", f"[{codes}]"))
    if rt[rt > 0].nunique() > 10 and len(late := _at_a_deadline(trials[rt > 0])):
        low, high = late["rt"].min(), late["rt"].max()
        mark = f"[{low:.15g}]" if low == high else f"{{min: {low:.15g}}}"
        found.append((late, f"a time of {'' if low == high else 'just over '}{low:g}", mark))
    for timeouts, time, mark in found:
        yield (
            f"Column {data.columns.rt!r}: {len(timeouts):,} trials have {time}, and all have the "
            f"same result ({listing(timeouts['participant'].unique())}). If they are timeouts, "
            f"write data.missed_when: {{{data.columns.rt}: {mark}}}, with the cells' own text."
        )


def _one_choice(trials: pd.DataFrame) -> bool:
    return len(trials) >= 20 and trials["choice"].nunique() == 1


def _at_a_deadline(trials: pd.DataFrame) -> pd.DataFrame:
    """Trials that pile up at one time, or just after it, and have one result beyond chance."""
    rt, losing = trials["rt"], 1 - trials["won"].mean()
    last = trials[rt == rt.max()]
    beyond_wins = trials[(rt > rt[trials["won"] == 1].max()) & (rt > 0.97 * rt.max())]
    # An exact tie among the slowest is evidence in itself.
    piles = [(beyond_wins, 1e-4), (last, 0.05), (trials[rt == rt.mode().max()], 1e-5)]
    for pile, chance in piles:
        all_lost = not pile["won"].any() and losing ** len(pile) < chance
        if len(pile) >= 5 and (all_lost or (_one_choice(pile) and pile["rt"].nunique() == 1)):
            return pile
    return trials[:0]
