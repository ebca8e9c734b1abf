"""Why a fit missed the convergence standard, in the user's terms, and what to try.

A feature of the data counts as a cause only if it concerns a participant or a parameter that is
at fault: one whose draws miss the standard, or stand out where the sampler diverged.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtri
from scipy.stats import rankdata

from flexfit.inference.convergence import MAX_PARTICIPANT_RHAT, MAX_RHAT, MIN_ESS
from flexfit.inference.posterior import Posterior

HEALTHY = 0.05  # effective draws per draw, from which longer chains are all that is needed
WITHIN_REACH = 16_000  # draws per chain
SUSPECTS = 24  # participants' effects that are examined, from those on which chains differ most
LEAST_GAIN = 2  # in log-likelihood over a guess, of a series that shows learning
HABIT, LEAST_TRIALS = 0.9, 30  # of a series that sticks to one option: its share, and its length
VALLEY, LEAST_SIDE = 0.3, 0.05  # of the lower peak's height; of the draws
TRADE_OFF = 0.7  # the rank correlation of two population centres
BOUND_WIDTH, PILED_SHARE = 0.025, 0.15  # of the range; of participants' posterior mass
WORDS = {
    "population_mean": "mean",
    "mu": "μ",
    "sigma": "σ",
    "slope": "slope",
    "correlation": "correlation",
}


@dataclass(frozen=True)
class Traced:
    """One quantity's draws, as (chain, draw), and how they fare."""

    label: str
    parameter: str
    draws: NDArray
    rhat: float
    ess: float

    @classmethod
    def of(cls, label: str, parameter: str, draws: NDArray) -> Traced:
        tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
        ess = min(array_stats.ess(draws, method="bulk"), tail)
        return cls(label, parameter, draws, float(array_stats.rhat(draws)), float(ess))

    @property
    def shortfall(self) -> float:
        """Roughly how many times as many draws would meet the group level's standard."""
        return max(MIN_ESS / self.ess, (self.rhat**2 - 1) / (MAX_RHAT**2 - 1))


def group_level(fit: Posterior) -> list[Traced]:
    """The quantities that the standard covers, from worst to best."""
    found: dict[str, Traced] = {}
    posterior = fit.tree["posterior"]
    for name in (name for name in WORDS if name in posterior):
        variable = posterior.dataset[name]
        for index in np.ndindex(variable.shape[2:]):
            parameter = str(variable[variable.dims[2]].item(index[0]))
            levels = fit.hierarchy.levels(parameter)
            where = [
                str(variable[dim].item(i)) if dim == "covariate" else levels[i]
                for dim, i in zip(variable.dims[3:], index[1:], strict=True)
            ]
            if name == "correlation" and levels.index(where[0]) >= levels.index(where[1]):
                continue
            label = ", ".join([f"{WORDS[name]} of {parameter}", *filter(None, where)])
            if label not in found:  # conditions that share an effect repeat its draws
                found[label] = Traced.of(label, parameter, variable.to_numpy()[:, :, *index])
    return sorted(found.values(), key=lambda quantity: -quantity.shortfall)


def at_fault(fit: Posterior, group: list[Traced]) -> list[Traced]:
    """Of the group level: those nearly as far from the standard as the worst, or at divergences."""
    limit = max(1, group[0].shortfall / 3)
    marked = _at_divergences(fit, np.array([quantity.draws.ravel() for quantity in group]))
    return [q for q, mark in zip(group, marked, strict=True) if mark or q.shortfall > limit]


def _at_divergences(fit: Posterior, draws: NDArray) -> NDArray:
    """Whether the divergent draws lie far to one side, for each row."""
    diverging = fit.tree["sample_stats"]["diverging"].to_numpy().ravel()
    if not diverging.any():
        return np.zeros(len(draws), bool)
    scores = ndtri((rankdata(draws, axis=1)[:, diverging] - 0.5) / len(diverging))
    by_chance = ndtri(1 - 0.01 / len(draws)) / np.sqrt(diverging.sum())
    return np.abs(scores.mean(axis=1)) > max(0.8, by_chance)


def trade_off(fit: Posterior, faulty: set[str]) -> tuple[str, str, int, float] | None:
    """The two parameters, one of them faulty, whose centres correlate most, if that is strongly.

    With them come the condition and the correlation.
    """
    names, ranks = list(fit.hierarchy.model.free), rankdata(fit.draws("mu"), axis=0)
    pairs = [
        (names[a], names[b], c, float(np.corrcoef(ranks[:, a, c], ranks[:, b, c])[0, 1]))
        for a, b in combinations(range(len(names)), 2)
        for c in range(ranks.shape[2])
        if faulty & {names[a], names[b]}
    ]
    strongest = max(pairs, key=lambda pair: abs(pair[3]), default=None)
    return strongest if strongest and abs(strongest[3]) >= TRADE_OFF else None


def piled_up(fit: Posterior, name: str) -> dict[float, float]:
    """The bounds at which a parameter's estimates pile up, each with its share of participants."""
    low, high = fit.hierarchy.model.free[name].range
    draws = fit.draws(name, 500)[:, fit.hierarchy.series.answered > 0]
    shares = {b: np.mean(np.abs(draws - b) < BOUND_WIDTH * (high - low)) for b in (low, high)}
    return {bound: float(share) for bound, share in shares.items() if share > PILED_SHARE}


def cause(fit: Posterior) -> str:
    """Empty for a fit that converged. It counts participants and never names them."""
    if fit.converged:
        return ""
    attrs, group = fit.tree.attrs, group_level(fit)
    people = _people_at_fault(fit, group[0])
    worst = min(quantity.ess for quantity in [*group, *(effect for _, effect in people)])
    more_draws = "Only more draws are lacking. Try `sampling: {draws: 2000, max_rounds: 12}`."
    n_drawn = len(group[0].draws) * attrs["iterations"]
    if not attrs["divergences"] and worst >= HEALTHY * n_drawn:
        return more_draws
    if found := _random_choices(fit, people) or _habits(fit, people) or _two_accounts(fit, people):
        return found
    faulty = [*at_fault(fit, group), *(effect for _, effect in people)]
    names = list(dict.fromkeys(quantity.parameter for quantity in faulty))
    if found := " ".join(filter(None, [_at_a_bound(fit, names), _trading_off(fit, set(names))])):
        return found
    if attrs["divergences"]:
        return (
            "The sampler diverged, and no feature of the data explains where. Each further round "
            "takes shorter steps: try `sampling: {max_rounds: 12}`."
        )
    if max(q.shortfall for q in [*group, *faulty]) * attrs["iterations"] <= WITHIN_REACH:
        return more_draws
    unsettled = "The chains disagree, and no feature of the data explains why."
    name = next((name for name in names if name in fit.hierarchy.model.free), None)
    return unsettled + (f" They do so most on {name}: try {_fixing(fit, name)}." if name else "")


def _people_at_fault(fit: Posterior, worst: Traced) -> list[tuple[int, Traced]]:
    """Participants with their faulty effects, the worst first."""
    hierarchy, effects = fit.hierarchy, fit.effects()
    flat = effects.swapaxes(1, 2).reshape(-1, effects.shape[1])
    pieces = flat[:, : flat.shape[1] // 40 * 40].reshape(len(flat), 40, -1)
    slowness = pieces.mean(axis=2).var(axis=1) / flat.var(axis=1).clip(1e-12)
    marked, names, found = _at_divergences(fit, flat), list(hierarchy.model.free), []
    for row in np.argsort(-slowness - marked)[:SUSPECTS]:
        person, effect = divmod(int(row), hierarchy.n_effects)
        draws = flat[row].reshape(worst.draws.shape).astype(float)
        own = Traced.of("", names[hierarchy.parameter_of[effect]], draws)
        # A slow population drags everyone a little, but whoever holds it back is as slow as it is.
        holds_back = worst.shortfall > 1 and own.ess < 3 * worst.ess
        disagrees = own.rhat > max(MAX_PARTICIPANT_RHAT, 1 + (worst.rhat - 1) / 3)
        if marked[row] or holds_back or disagrees:
            found.append((person, own))
    return sorted(found, key=lambda pair: pair[1].ess)


def _counted(count: int, one: str, several: str) -> str:
    return f"1 participant {one}" if count == 1 else f"{count} participants {several}"


def _random_choices(fit: Posterior, people: list[tuple[int, Traced]]) -> str:
    hierarchy = fit.hierarchy
    if hierarchy.model.guess_share or not people:
        return ""
    as_learner = hierarchy.likelihood(fit.effects(200).transpose(1, 2, 0)).mean(axis=0)
    # A series too short to show any learning is no sign of guessing.
    guessed = (as_learner - hierarchy.as_guess < LEAST_GAIN) & (hierarchy.as_guess < -10)
    guessers = set(hierarchy.series.participant[guessed])
    if people[0][0] not in guessers:
        return ""
    return (
        f"{_counted(len(guessers), 'chooses', 'choose')} at random in at least one run, as far as "
        "this model can tell, and the chains cannot settle how to account for that. Try "
        f"`models: [{hierarchy.model.name}+guessing]`."
    )


def _habits(fit: Posterior, people: list[tuple[int, Traced]]) -> str:
    series, name = fit.hierarchy.series, fit.hierarchy.model.name
    chosen = series.choice[:, None] == np.arange(1, 1 + series.options)
    counts = np.add.reduceat(chosen, series.offset, dtype=int)
    total = counts.sum(axis=1)
    stuck = set(series.participant[(counts.max(axis=1) >= HABIT * total) & (total >= LEAST_TRIALS)])
    if not people or people[0][0] not in stuck or "stickiness" in name.split("+"):
        return ""
    return (
        f"{_counted(len(stuck), 'keeps', 'keep')} to one option on {HABIT:.0%} or more of a run's "
        "trials, and the chains cannot settle how to account for that. Try "
        f"`models: [{name}+stickiness]`."
    )


def _has_two_peaks(draws: NDArray) -> bool:
    counts = np.histogram(draws, 60, tuple(np.quantile(draws, [0.005, 0.995])))[0]
    height = gaussian_filter1d(counts.astype(float), 2.5)
    peaks = np.minimum(np.maximum.accumulate(height), np.maximum.accumulate(height[::-1])[::-1])
    below = np.cumsum(counts) / counts.sum()
    return bool(np.any((height < VALLEY * peaks) & (np.minimum(below, 1 - below) > LEAST_SIDE)))


def _two_accounts(fit: Posterior, people: list[tuple[int, Traced]]) -> str:
    divided = [(person, own.parameter) for person, own in people if _has_two_peaks(own.draws)]
    if not divided:
        return ""
    count, name = len(dict(divided)), divided[0][1]
    return (
        f"{_counted(count, 'has', 'have')} two accounts that fit about equally well, with very "
        f"different values of {name}, and the chains seldom pass between them. Try "
        f"{_fixing(fit, name)}."
    )


def _at_a_bound(fit: Posterior, faulty: list[str]) -> str:
    free = fit.hierarchy.model.free
    for name in (name for name in faulty if name in free):
        for bound, share in piled_up(fit, name).items():
            low, high = free[name].range
            wider = (low, 2 * high - low) if bound == high else (2 * low - high, high)
            # A rate cannot pass 0 or 1, nor can an inverse temperature fall below 0.
            if low >= 0:
                wider = (max(wider[0], 0), wider[1] if name == "beta" or high > 1 else 1)
            remedy = _setting(name, f"range: [{wider[0]:g}, {wider[1]:g}]")
            return (
                f"The parameter {name} sits at its bound of {bound:g} in about {share:.0%} of "
                f"participants. Try {_fixing(fit, name) if wider == (low, high) else remedy}."
            )
    return ""


def _trading_off(fit: Posterior, faulty: set[str]) -> str:
    if not (pair := trade_off(fit, faulty)):
        return ""
    first, second, _, correlation = pair
    free = fit.hierarchy.model.free
    spread = dict(zip(free, fit.draws("mu").std(axis=0).max(axis=1), strict=True))
    vaguer = max(first, second, key=lambda name: spread[name] / free[name].mu_scale)
    return (
        f"The parameters {first} and {second} trade off (their population centres correlate at "
        f"{correlation:.2f}), so the data cannot tell them apart. Try {_fixing(fit, vaguer)}."
    )


def _fixing(fit: Posterior, name: str) -> str:
    return _setting(name, f"fixed: {np.median(fit.draws(name, 500)):.2g}")


def _setting(name: str, setting: str) -> str:
    return f"`parameters: {{{name}: {{{setting}}}}}` in this model's entry"
