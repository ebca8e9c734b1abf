"""Leave-one-participant-out scores: by importance sampling, moment matching or, last, a refit."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from flexfit.config.models import Sampling
from flexfit.inference.hierarchy import Population
from flexfit.inference.importance import bridge, smoothed
from flexfit.inference.integral import MIN_ESS, Integrals, Integrand
from flexfit.inference.posterior import Posterior
from flexfit.inference.sampler import fit_hierarchy

log = logging.getLogger(__name__)

DRAWS, MORE_DRAWS = 1000, 4000  # of the population
MAX_PARETO_K = 0.7
# Pareto k can pass by luck where a few draws hold most of the weight, so those are matched too.
LEAST_EFFECTIVE_SHARE = 0.1
MATCHES, SETTLED = 4, 0.25  # each starts from the last, until the score moves less than this
REFIT_DRAWS = 500  # per chain at first; the sampler adds more until it meets the standard
MAX_REFIT_ERROR = 0.5  # the standard error of a refitted score
NEGLIGIBLE = 10  # below the least log-likelihood under the fit, where a refit's draw has no weight

UNEVEN = (
    "A participant's likelihood is too uneven to integrate precisely. Try a model with fewer free "
    "parameters, or share one between conditions with `by: []`."
)
APART = (
    "One participant is so unlike the others that the fits with and without them barely overlap. "
    "Try a part that can describe them, such as `guessing` or `stickiness`."
)


@dataclass(frozen=True)
class _Weighted:
    """Draws of the population, weighted to stand for the fit without one participant."""

    population: Population
    integrals: Integrals  # of that participant
    log_weights: NDArray
    pareto_k: float

    @classmethod
    def plainly(cls, population: Population, integrand: Integrand) -> _Weighted:
        integrals = integrand.integrate(population)
        return cls(population, integrals, *smoothed(-integrals.log_likelihood))

    @property
    def light_tailed(self) -> bool:
        return self.pareto_k <= min(MAX_PARETO_K, 1 - 1 / np.log10(len(self.log_weights)))

    @property
    def suffices(self) -> bool:
        share = np.exp(-logsumexp(2 * self.log_weights)) / len(self.log_weights)
        return self.light_tailed and share >= LEAST_EFFECTIVE_SHARE

    @property
    def elpd(self) -> float:
        return logsumexp(self.log_weights + self.integrals.log_likelihood)

    @property
    def row(self) -> dict[str, float | bool | str]:
        ess = self.integrals.low_ess()
        return {
            "elpd": self.elpd,
            "pareto_k": self.pareto_k,
            "integral_ess": ess,
            "refitted": False,
            "cause": "" if ess >= MIN_ESS else UNEVEN,
        }


def score_fit(
    fit: Posterior,
    sampling: Sampling,
    seed: int,
    tell: Callable[[str], None] = log.debug,
) -> pd.DataFrame:
    """A row per participant: `elpd`, its checks, whether it is `reliable`, or else the `cause`.

    The fit gains the group `log_likelihood`. A score that is not `mended` is the PSIS of that.
    """
    series = fit.hierarchy.series
    with threadpool_limits(1):
        scorer = _Scorer(fit, series.rng(seed, 1))
        plain = [_Weighted.plainly(scorer.population, each) for each in scorer.integrands]
        weighted = [scorer.mend(person, own) for person, own in enumerate(plain)]
        rows = [own.row | {"mended": own is not plain[i]} for i, own in enumerate(weighted)]
        doubtful = [person for person, own in enumerate(weighted) if not own.light_tailed]
        if fit.converged and len(doubtful) <= sampling.max_refits:
            for number, person in enumerate(doubtful, 1):
                tell(f"refit {number} of {len(doubtful)}, without a participant of high influence")
                rows[person] |= scorer.refit(person, plain[person].integrals, sampling, seed, tell)
        else:
            for person in doubtful:
                rows[person]["cause"] = (
                    f"It needs {len(doubtful)} refit(s), each without a participant of high "
                    f"influence. Try `sampling: {{max_refits: {len(doubtful)}}}`."
                )
    integrals = np.transpose([own.integrals.log_likelihood for own in plain])
    labelled = fit.by_chain(integrals, "participant").assign_coords(participant=series.participants)
    fit.tree["log_likelihood"] = labelled.to_dataset(name="choices")
    people = {"participant": series.participants, "answered": series.answered.sum(axis=1)}
    scores = pd.DataFrame(people).join(pd.DataFrame(rows))
    if not fit.converged:
        scores["cause"] = fit.tree.attrs["cause"]
    return scores.assign(reliable=scores["cause"].eq("") & fit.converged)


class _Scorer:
    def __init__(self, fit: Posterior, rng: np.random.Generator) -> None:
        self.fit, self.hierarchy, self.population = fit, fit.hierarchy, fit.population(DRAWS)
        self.integrands = [
            Integrand(self.hierarchy, person, self.population, effects.astype(float), rng)
            for person, effects in enumerate(fit.effects(DRAWS))
        ]

    def mend(self, person: int, plain: _Weighted) -> _Weighted:
        """By the cheapest means that passes Pareto's check. An unsound fit gets only the first."""
        weighted = plain
        if plain.suffices or not self.fit.converged:
            return plain
        if not len(self.hierarchy.pairs[0]):  # with more effects, draws cost more than matching
            weighted = _Weighted.plainly(self.fit.population(MORE_DRAWS), self.integrands[person])
        if weighted.suffices:
            return weighted
        # The search needs only rough integrals, which for an outlier are far quicker.
        for _ in range(MATCHES):
            last, weighted = weighted, self._matched(person, plain.integrals, weighted, np.inf)
            if weighted.light_tailed and abs(weighted.elpd - last.elpd) < SETTLED:
                break
        if weighted.light_tailed and weighted.integrals.low_ess() < MIN_ESS:
            return self._matched(person, plain.integrals, weighted, -np.inf)
        return weighted

    def _vectors(self, population: Population) -> NDArray:
        vectors = self.hierarchy.pack(population)
        vectors[:, self.hierarchy.places.sigma] = np.log(population.sigma)
        return vectors

    def _population(self, vectors: NDArray) -> tuple[Population, NDArray]:
        """The way back from `_vectors`, and their log prior density."""
        at, packed = self.hierarchy.places.sigma, vectors.copy()
        packed[:, at] = np.exp(vectors[:, at])
        log_prior = self.hierarchy.log_prior(packed) + vectors[:, at].sum(axis=1)
        return self.hierarchy.unpack(packed), log_prior

    def _matched(self, person: int, plain: Integrals, last: _Weighted, floor: float) -> _Weighted:
        """Moves every other draw, so that those have the means and SDs of `last`.

        This is the split proposal of Paananen et al. (2021). Its density at a draw needs the
        posterior's both there and at the point that the move would bring there.
        """
        fitted, aim = self._vectors(self.population), self._vectors(last.population)
        weights = np.exp(last.log_weights)
        old, new = fitted.mean(axis=0), weights @ aim
        # Weights that rest on a few draws understate the spread, and less data rarely narrow it.
        scale = np.maximum(np.sqrt(weights @ (aim - new) ** 2) / fitted.std(axis=0), 1)
        moves = np.arange(len(fitted)) % 2 == 0
        forward, back = new + (fitted - old) * scale, old + (fitted - new) / scale
        partner, log_prior = self._population(np.where(moves[:, None], forward, back))

        # The log posterior without this participant, at each partner less at its draw.
        gain = log_prior - self._population(fitted)[1]
        for other in self.integrands[:person] + self.integrands[person + 1 :]:
            gain += other.change(partner)
        found = self.integrands[person].integrate(partner, floor)
        here = np.where(moves, found.log_likelihood, plain.log_likelihood)
        source = np.where(moves, plain.log_likelihood - gain, found.log_likelihood + gain)
        return _Weighted(
            self._population(np.where(moves[:, None], forward, fitted))[0],
            Integrals(here, min(found, plain, key=Integrals.low_ess).ess),  # the weights use both
            *smoothed(-np.logaddexp(here, source - np.log(scale).sum())),
        )

    def refit(
        self,
        person: int,
        within: Integrals,
        sampling: Sampling,
        seed: int,
        tell: Callable[[str], None],
    ) -> dict[str, float | bool | str]:
        others = self.hierarchy.of_participants(np.delete(range(self.hierarchy.n_people), person))
        # Where the fit needed longer chains, the refit must be able to double as far.
        draws = max(REFIT_DRAWS, int(self.fit.tree.attrs["iterations"]) // 2)
        shorter = sampling.model_copy(update={"draws": min(sampling.draws, draws)})
        refit = fit_hierarchy(others, shorter, seed)
        integrand, floor = self.integrands[person], within.log_likelihood.min() - NEGLIGIBLE
        for count in (DRAWS, MORE_DRAWS):
            if count > DRAWS:
                within = integrand.integrate(self.fit.population(count))
            without = integrand.integrate(refit.population(count), floor)
            elpd, error = bridge(within.log_likelihood, without.log_likelihood)
            if not MAX_REFIT_ERROR < error < 4 * MAX_REFIT_ERROR:  # where more draws could help
                break
        ess = min(within.low_ess(), without.low_ess(floor))
        cause = "" if ess >= MIN_ESS else UNEVEN
        if not refit.converged:
            cause = "A refit without one participant failed. " + refit.tree.attrs["cause"]
        elif not error <= MAX_REFIT_ERROR:
            cause = APART
        tell(f"that score has a standard error of {error:.2f}. {cause}".strip())
        return {"elpd": elpd, "integral_ess": ess, "refitted": True, "cause": cause}
