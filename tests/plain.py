"""Each model as its paper writes it, one participant and one trial at a time."""

import math

import numpy as np


def sigmoid(x):
    return 1 / (1 + math.exp(-x)) if x >= 0 else math.exp(x) / (1 + math.exp(x))


def value_learner(name, p, choices, outcomes):
    """Yields V_A - V_B before each trial. A choice is 1 for A, -1 for B and 0 for a miss."""
    value, weight = {1: 0.0, -1: 0.0}, {1: 0.0, -1: 0.0}
    for c, o in zip(map(int, choices), map(int, outcomes), strict=True):
        yield value[1] - value[-1]
        if c == 0:
            continue
        if name == "ewa":
            grown = p["rho"] * weight[c] + 1
            value[c], weight[c] = (p["phi"] * weight[c] * value[c] + o) / grown, grown
            continue
        eta = p["eta"] if name != "rp" else p["eta_rew"] if o > 0 else p["eta_pun"]
        value[c] += eta * (o - value[c])
        if name == "cu":
            value[-c] += eta * (-o - value[-c])


def hgf_learner(p, choices, outcomes):
    m2, m3, s2, s3 = 0.0, 1.0, 0.001, 0.001
    for c, o in zip(choices, outcomes, strict=True):
        belief = min(max(sigmoid(m2), 0.001), 0.999)
        yield 2 * belief - 1
        if c == 0:
            continue
        v = math.exp(min(m3 + p["omega"], 700))
        new_s2 = 1 / (1 / (s2 + v) + belief * (1 - belief))
        step = new_s2 * (int(c == o) - belief)
        q = 1 / (s3 + math.exp(p["log_theta"]))
        m3 += v / (s2 + v) * ((new_s2 + step**2) / (s2 + v) - 1) / (2 * q)
        v = math.exp(min(m3 + p["omega"], 700))
        w, d = v / (s2 + v), (new_s2 + step**2) / (s2 + v) - 1
        s3 = 1 / (q + max(0, w * (w + (2 * w - 1) * d) / 2))
        m2, s2 = m2 + step, new_s2


def logits(name, p, choices, outcomes):
    hgf = name.startswith("hgf")
    gaps = hgf_learner(p, choices, outcomes) if hgf else value_learner(name, p, choices, outcomes)
    return np.array([p["beta"] * (gap - p["alpha"]) for gap in gaps])


def log_likelihood(name, p, choices, outcomes):
    choices = np.asarray(choices)
    return -np.logaddexp(0, -choices * logits(name, p, choices, outcomes))[choices != 0].sum()


def runs(series):
    """Each series' choices and outcomes, with 1 for A and -1 for B."""
    signs = np.array([0, 1, -1])[series.choice]
    return list(
        zip(*(np.split(a, series.offset[1:]) for a in (signs, series.outcome)), strict=True)
    )
