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


def clamped_belief(m2):
    return min(max(sigmoid(m2), 0.001), 0.999)


def hgf_step(p, m2, s2, m3, s3, u):
    belief, v = clamped_belief(m2), math.exp(min(m3 + p["omega"], 700))
    new_s2 = 1 / (1 / (s2 + v) + belief * (1 - belief))
    step = new_s2 * (u - belief)
    q = 1 / (s3 + math.exp(p["log_theta"]))
    m3 += v / (s2 + v) * ((new_s2 + step**2) / (s2 + v) - 1) / (2 * q)
    v = math.exp(min(m3 + p["omega"], 700))
    w, d = v / (s2 + v), (new_s2 + step**2) / (s2 + v) - 1
    return m2 + step, new_s2, m3, 1 / (q + max(0, w * (w + (2 * w - 1) * d) / 2))


def hgf_learner(p, choices, outcomes):
    state = 0.0, 0.001, 1.0, 0.001
    for c, o in zip(choices, outcomes, strict=True):
        yield 2 * clamped_belief(state[0]) - 1
        if c != 0:
            state = hgf_step(p, *state, int(c == o))


def logits(name, p, choices, outcomes):
    hgf = name.startswith("hgf")
    gaps = hgf_learner(p, choices, outcomes) if hgf else value_learner(name, p, choices, outcomes)
    return np.array([p["beta"] * (gap - p["alpha"]) for gap in gaps])


def log_likelihood(name, p, choices, outcomes):
    choices = np.asarray(choices)
    return -np.logaddexp(0, -choices * logits(name, p, choices, outcomes))[choices != 0].sum()


def options_chances(name, p, options, trials):
    """Yields each option's chance before each answered trial, for a learner and any parts.

    A trial has `choice` (from 0), `outcome`, and lists for `paid`, `magnitude` and `side`.
    """
    name, *parts = name.split("+")
    start = {"hmm": 1 / options, "magnitude": 0.5}.get(name, 0.0)
    learnt = [start] * options
    extra = {"vkf": (p.get("omega"), p.get("v0")), "hgf_bandit": (0.001, 1.0, 0.001)}
    extra = [extra.get(name, 1.0)] * options
    habit, last, last_side = [0.0] * options, None, None
    for trial in trials:
        utility = []
        for k, x in enumerate(learnt):
            if name == "magnitude":
                x = p["weight"] * x + (1 - p["weight"]) * trial["magnitude"][k]
            x = {"vkf": sigmoid, "hgf_bandit": clamped_belief}.get(name, float)(x)
            utility.append(
                p["beta"] * (x + (p.get("alpha", 0) if k == 1 else 0))
                + p.get("kappa", 0) * (k == last)
                + p.get("kappa_side", 0) * (trial["side"][k] == last_side)
                + p.get("kappa_kernel", 0) * habit[k]
            )
        weights, lapse = np.exp(np.array(utility) - max(utility)), p.get("lapse", 0)
        yield (1 - lapse) * weights / weights.sum() + lapse / options

        last, last_side = trial["choice"], trial["side"][trial["choice"]]
        if name == "hmm":
            learnt = hmm_step(p, learnt, last, trial["outcome"] > 0)
        for k in range(options):
            if name != "hmm":
                step = k == last, trial["outcome"], trial["paid"][k]
                learnt[k], extra[k] = option_step(name, p, learnt[k], extra[k], *step)
            if "forgetting" in parts and k != last:
                learnt[k] = (1 - p["forget"]) * learnt[k] + p["forget"] * start
            habit[k] += p.get("eta_kernel", 0) * ((k == last) - habit[k])


def hmm_step(p, belief, choice, won):
    """The forward algorithm, with the transitions as a matrix."""
    options, q, h = len(belief), p["reliability"], p["hazard"]
    wins = np.where(np.arange(options) == choice, q, 1 - q)
    posterior = belief * (wins if won else 1 - wins)
    moves = np.where(np.eye(options), 1 - h, h / (options - 1))
    return moves @ posterior / posterior.sum()


def option_step(name, p, x, extra, chosen, outcome, paid):
    """One option's value and further state after a trial."""
    match name:
        case "magnitude":
            return x + p["eta"] * (paid - x), extra
        case "vkf":
            w, v = extra
            k = (w + v) / (w + v + p["omega"])
            m, new_w = x + math.sqrt(w + v) * (paid - sigmoid(x)), (1 - k) * (w + v)
            return m, (new_w, v + p["lambda"] * ((m - x) ** 2 + w + new_w - 2 * (1 - k) * w - v))
        case "wcu" | "cu" if not chosen:
            return x + p.get("counterfactual", 1) * p["eta"] * (-outcome - x), extra
        case "cu_rp":
            eta = p["eta_rew"] if outcome > 0 else p["eta_pun"]
            return x + eta * ((outcome if chosen else -outcome) - x), extra
        case _ if not chosen:
            return x, extra
        case "hgf_bandit":
            m2, *rest = hgf_step(p, x, *extra, outcome > 0)
            return m2, rest
        case "pearce_hall":
            error = outcome - x
            return x + p["eta"] * extra * error, extra + p["gamma"] * (abs(error) / 2 - extra)
        case "rw" | "wcu" | "cu":
            return x + p["eta"] * (outcome - x), extra


def runs(series):
    """Each series' choices and outcomes, with 1 for A and -1 for B."""
    signs = np.array([0, 1, -1])[series.choice]
    return list(
        zip(*(np.split(a, series.offset[1:]) for a in (signs, series.outcome)), strict=True)
    )
