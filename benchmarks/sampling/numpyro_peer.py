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


def _model(hierarchy: Hierarchy) -> Callable[[], None]:
    series, card = hierarchy.series, hierarchy.model
    position = np.arange(-(-series.length.max() // TRIALS_PER_LOG) * TRIALS_PER_LOG)[:, None]
    real = position < series.length
    choice, outcome = (
        a[np.where(real, series.offset + position, 0)] * real * 1.0
        for a in (np.array([0, 1, -1])[series.choice], series.outcome)
    )
    step, start = RULES[card.name]
    low, high = np.transpose([p.range for p in card.free.values()])[..., None, None]
    scales = np.array([p.sigma_scale for p in card.free.values()])[:, None]
    fixed = {name: p.fixed for name, p in card.parameters.items() if p.fixed is not None}
    cells = hierarchy.cells.shape

    def model() -> None:
        mu = numpyro.sample("mu", distributions.Normal(jnp.zeros(cells)))
        sigma = numpyro.sample("sigma", distributions.HalfNormal(scales * jnp.ones(cells)))
        z = numpyro.sample("z", distributions.Normal(jnp.zeros((*cells, hierarchy.n_people))))
        if cells[1] > 1:
            z = numpyro.sample("r", distributions.LKJCholesky(cells[1]).expand(cells[:1])) @ z
        values = low + (high - low) * jax.scipy.special.ndtr(mu[..., None] + sigma[..., None] * z)
        p = fixed | dict(
            zip(card.free, values[:, series.condition, series.participant], strict=True)
        )
        if "log_theta" in p:
            p["theta"] = jnp.exp(p["log_theta"])
        # Or XLA may move these transforms inside the loop over trials.
        p = jax.lax.optimization_barrier(p)
        state = tuple(jnp.full(len(series.length), value, float) for value in start)
        trials = ((choice > 0) * 1.0, (choice < 0) * 1.0, outcome)
        gap = jax.lax.scan(lambda state, trial: step(p, state, *trial), state, trials)[1]
        # The cap guards the product, and is only reached where the density is nil anyway.
        against = jnp.minimum(-choice * p["beta"] * (gap - p["alpha"]), 60)
        factors = (1 + jnp.exp(against)).reshape(-1, TRIALS_PER_LOG, len(series.length))
        numpyro.factor("choices", -jnp.log(factors.prod(axis=1)).sum())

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
        mu,
        np.exp(log_sigma),
        cpu_seconds=spent,
        gradient_seconds=spent / gradients,
        divergences=divergences,
        converged=mixed and not divergences,
    )
