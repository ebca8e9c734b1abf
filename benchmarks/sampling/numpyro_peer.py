"""The same posteriors in NumPyro: a scan over trials, vectors over series, float64, and one
logarithm for ten trials."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from arviz_stats.base import array_stats
from numpyro import distributions
from numpyro.infer import NUTS, init_to_median

from benchmarks.sampling.outcome import Outcome, summarise
from flexfit.config.models import Sampling
from flexfit.inference import convergence, sampler
from flexfit.inference.hierarchy import Hierarchy

numpyro.enable_x64()
WARMUP = 250
TRIALS_PER_LOG = 10


def _cu(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    (gap,) = state
    return (gap + p["eta"] * (2 * (a - b) * outcome - (a + b) * gap),), gap


def _rp(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    va, vb = state
    rate = p["eta"] if "eta" in p else jnp.where(outcome > 0, p["eta_rew"], p["eta_pun"])
    change = rate * (outcome - a * va - b * vb)
    return (va + a * change, vb + b * change), va - vb


def _ewa(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    wa, wb, na, nb = state
    phi, rho = p["phi"] - 1, p["rho"] - 1
    updated = (
        wa + a * (phi * wa + outcome),
        wb + b * (phi * wb + outcome),
        na + a * (rho * na + 1),
        nb + b * (rho * nb + 1),
    )
    return updated, wa / na - wb / nb


def _hgf(p: dict, state: Any, a: Any, b: Any, outcome: Any) -> tuple:
    m2, s2, m3, s3 = state
    belief = jnp.clip(jax.nn.sigmoid(m2), 0.001, 0.999)
    v = jnp.exp(m3 + p["omega"])
    precision = 1 / (s2 + v)
    new_s2 = 1 / (precision + belief * (1 - belief))
    step = new_s2 * (((a - b) * outcome > 0) - belief)
    surprise, predicted = new_s2 + step**2, s3 + p["theta"]
    new_m3 = m3 + predicted * v * precision * (surprise * precision - 1) / 2
    v = jnp.exp(new_m3 + p["omega"])
    precision = 1 / (s2 + v)
    w = v * precision
    gain = jnp.maximum(0, w * (w + (2 * w - 1) * (surprise * precision - 1)) / 2)
    updated = m2 + step, new_s2, new_m3, predicted / (1 + predicted * gain)
    kept = (jnp.where(a + b > 0, new, old) for new, old in zip(updated, state, strict=True))
    return tuple(kept), 2 * belief - 1


RULES = {
    "cu": (_cu, [0]),
    **dict.fromkeys(["rw", "rp"], (_rp, [0, 0])),
    "ewa": (_ewa, [0, 0, 1e-16, 1e-16]),
    **dict.fromkeys(["hgf", "hgf_theta"], (_hgf, [0, 0.001, 1, 0.001])),
}


def _two_options(name: str, p: dict, trials: dict) -> Any:
    """One over the chance of each choice, as (trial, series). It is constant for a miss."""
    step, start = RULES[name]
    a, b = trials["chosen"].swapaxes(0, 1)
    state = tuple(jnp.full(a.shape[1], value, float) for value in start)
    gap = jax.lax.scan(lambda s, trial: step(p, s, *trial), state, (a, b, trials["outcome"]))[1]
    # The cap guards the product, and is only reached where the density is nil anyway.
    return 1 + jnp.exp(jnp.minimum((b - a) * p["beta"] * (gap - p["alpha"]), 60))


def _rp_of_several(_: str, p: dict, trials: dict) -> Any:
    def step(values: Any, trial: tuple) -> tuple:
        chosen, outcome = trial
        own = (chosen * values).sum(axis=0)
        change = jnp.where(outcome > 0, p["eta_rew"], p["eta_pun"]) * (outcome - own)
        return values + chosen * change, (values - own) * chosen.sum(axis=0)

    start = jnp.zeros(trials["chosen"].shape[1:])
    gaps = jax.lax.scan(step, start, (trials["chosen"], trials["outcome"]))[1]
    return jnp.exp(p["beta"] * gaps).sum(axis=1)


def _magnitude(_: str, p: dict, trials: dict) -> Any:
    a, b = trials["chosen"].swapaxes(0, 1)

    def step(belief: Any, trial: tuple) -> tuple:
        rate, paid = trial
        return belief + rate * (paid - belief), belief

    paid = ((a - b) * trials["outcome"] > 0) * 1.0
    belief = jax.lax.scan(step, jnp.full(a.shape[1], 0.5), (p["eta"] * (a + b), paid))[1]
    offers = trials["magnitude"][:, 0] - trials["magnitude"][:, 1]
    gap = p["weight"] * (2 * belief - 1) + (1 - p["weight"]) * offers
    return 1 + jnp.exp(jnp.minimum((b - a) * p["beta"] * gap, 60))


def _effects(hierarchy: Hierarchy) -> Any:
    """Non-centred, as (effect, person)."""
    (priors, _), at, count = hierarchy.priors, hierarchy.places, hierarchy.n_effects
    mean = numpyro.sample("mu", distributions.Normal(*priors[at.mu].T))[:, None]
    sigma = numpyro.sample("sigma", distributions.HalfNormal(priors[at.sigma, 1]))
    z = numpyro.sample("z", distributions.Normal(jnp.zeros((count, hierarchy.n_people))))
    if at.slope.size:
        slope = numpyro.sample("slope", distributions.Normal(0, priors[at.slope, 1]))
        mean += slope @ hierarchy.covariates.T
    parts = jnp.split(z, np.flatnonzero(hierarchy.level_of == 0)[1:])
    for index, part in enumerate(parts):
        if len(part) > 1:
            parts[index] = numpyro.sample(f"r{index}", distributions.LKJCholesky(len(part))) @ part
    return mean + sigma[:, None] * jnp.concatenate(parts)


def _model(hierarchy: Hierarchy) -> Callable[[], None]:
    series, card = hierarchy.series, hierarchy.model
    position = np.arange(-(-series.length.max() // TRIALS_PER_LOG) * TRIALS_PER_LOG)[:, None]
    real = position < series.length
    index = np.where(real, series.offset + position, 0)
    chosen = (series.choice[index] * real)[:, None] == np.arange(1, 1 + card.options)[:, None]
    trials = {"chosen": chosen * 1.0, "outcome": series.outcome[index] * real * 1.0}
    trials |= {name: values[index].swapaxes(1, 2) for name, values in series.inputs.items()}
    in_condition = series.trial_condition[index] == np.arange(hierarchy.n_conditions)[:, None, None]
    low, high = np.transpose([p.range for p in card.free.values()])[:, hierarchy.parameter_of, None]
    fixed = {name: p.fixed for name, p in card.parameters.items() if p.fixed is not None}
    odds = _rp_of_several if card.options > 2 else _magnitude if series.inputs else _two_options

    def by_series(values: Any, cells: np.ndarray) -> Any:
        if series.block is None or len(set(cells)) == 1:
            return values[cells[series.condition], series.participant]
        return (in_condition * values[cells][:, None, series.participant]).sum(axis=0)

    def model() -> None:
        values = low + (high - low) * jax.scipy.special.ndtr(_effects(hierarchy))
        cells = zip(card.free, hierarchy.cells, strict=True)
        p = fixed | {name: by_series(values, own) for name, own in cells}
        if "log_theta" in p:
            p["theta"] = jnp.exp(p["log_theta"])
        # Or XLA may move these transforms inside the loop over trials.
        factors = odds(card.name, jax.lax.optimization_barrier(p), trials)
        products = factors.reshape(-1, TRIALS_PER_LOG, len(series.length)).prod(axis=1)
        numpyro.factor("choices", -jnp.log(products).sum())

    return model


def _compiled(kernel: NUTS, state: Any, length: int) -> Callable[[Any], tuple]:
    """Advances a chain, and gives its new state, its draws and the CPU seconds spent."""

    def advance(state: Any, _: None) -> tuple:
        state = kernel.sample(state, (), {})
        return state, (state.z, state.num_steps, state.diverging)

    chain = jax.jit(lambda s: jax.lax.scan(advance, s, length=length)).lower(state).compile()

    def timed(state: Any) -> tuple:
        started = time.process_time()
        return *jax.block_until_ready(chain(state)), time.process_time() - started

    return timed


def gradient_seconds(hierarchy: Hierarchy) -> float:
    options = {"adapt_step_size": False, "adapt_mass_matrix": False, "max_tree_depth": 6}
    kernel = NUTS(_model(hierarchy), step_size=1e-5, init_strategy=init_to_median, **options)
    state = kernel.init(jax.random.key(0), 0, model_args=(), model_kwargs={})
    _, (_, steps, _), spent = _compiled(
        kernel, state, max(4, 1_000_000 // len(hierarchy.series.choice))
    )(state)
    return spent / int(steps.sum())


def run(hierarchy: Hierarchy, seed: int) -> Outcome:
    """By flexfit's own procedure: a chain that diverges starts again while all shorten their
    steps, and the chains are doubled until mu and sigma meet the standard. Only NUTS is timed."""
    kernel = NUTS(_model(hierarchy), init_strategy=init_to_median)
    keys = jax.random.split(jax.random.key(seed), sampler.CHAINS)
    states = [kernel.init(key, WARMUP, model_args=(), model_kwargs={}) for key in keys]
    advance, kept = _compiled(kernel, states[0], WARMUP), [[] for _ in keys]
    spent, gradients, divergences, rounds = 0.0, 0, 0, 1
    length = Sampling().draws
    while True:
        while short := [c for c, parts in enumerate(kept) if len(parts) * WARMUP < length]:
            diverged = []
            for chain in short:
                warm = states[chain].i >= WARMUP
                states[chain], (draws, steps, diverging), seconds = advance(states[chain])
                spent, gradients = spent + seconds, gradients + int(steps.sum())
                kept[chain] += [draws] if warm else []
                diverged += [chain] * int(diverging.sum() * warm)
            if diverged and rounds < Sampling().max_rounds:
                rounds += 1
                kept = [[] if chain in diverged else parts for chain, parts in enumerate(kept)]
                for chain, state in enumerate(states):
                    step = state.adapt_state.step_size * sampler.SHORTER_STEP
                    states[chain] = state._replace(
                        adapt_state=state.adapt_state._replace(step_size=step)
                    )
            else:
                divergences += len(diverged)
        mu, log_sigma = (
            np.array([np.concatenate([part[name] for part in parts]) for parts in kept])
            for name in ("mu", "sigma")
        )
        group = np.moveaxis(
            np.dstack([a.reshape(*a.shape[:2], -1) for a in (mu, log_sigma)]), -1, 0
        )
        least = min(
            array_stats.ess(group).min(),
            array_stats.ess(group, method="tail", prob=(0.05, 0.95)).min(),
        )
        mixed = (
            least >= convergence.MIN_ESS and array_stats.rhat(group).max() <= convergence.MAX_RHAT
        )
        if mixed or rounds >= Sampling().max_rounds or length >= 4 * Sampling().draws:
            break
        length, rounds = 2 * length, rounds + 1
    return summarise(
        mu[..., hierarchy.cells],
        np.exp(log_sigma)[..., hierarchy.cells],
        cpu_seconds=spent,
        gradient_seconds=spent / gradients,
        divergences=divergences,
        converged=mixed and not divergences,
    )
