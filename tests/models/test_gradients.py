"""The generated kernels, against Stan's own derivatives of the plain programs, and NumPy."""

import json
import re
import subprocess
from dataclasses import replace
from itertools import starmap
from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
from models.random_cards import random_card
from scipy import stats
from scipy.special import log_softmax, ndtr

from flexfit.config.models import ModelChoice
from flexfit.data.trials import Trials
from flexfit.locations import bundled
from flexfit.models import compiler, likelihood
from flexfit.models.cards import load_model, load_models
from flexfit.models.likelihood import LONGEST_STRETCH, Likelihood
from flexfit.models.plain import plain_program
from flexfit.models.play import replay

# Each model with its number of options. Every new one costs CI a compile.
CASES = [(name, 2) for name in ("rw", "cu", "rp", "ewa", "hgf_theta", "rp+stickiness+guessing")]
CASES += [("ewa+stickiness+guessing", 3), ("cu", 8), ("magnitude", 3), ("language", 2)]
CASES += [("vkf+forgetting+lapse", 2), ("hmm+kernel+side_stickiness+lapse", 3), ("hgf_bandit", 2)]
CASES += [("guarded", 3), ("random0", 2), ("random1", 2), ("random2", 3), ("random3", 4)]
SHARE = 0.2  # of guesses, in the models that have them

PROGRAM = """
functions {{ {functions} }}
data {{
  int which, n_options, n_people, n_series, n_trials, n_parameters, n_blocks;
  array[n_series] int participant, offset_, length;
  array[n_trials] int choice, block;
  array[n_trials] real outcome;
  array[n_trials] vector[n_options] offer, paid, side;
  vector[n_parameters] low, width;
}}
parameters {{
  array[n_people, n_blocks] vector[n_parameters] effects;
  real share;
}}
model {{
  for (s in 1:n_series) {{
    int a = offset_[s] + 1, b = offset_[s] + length[s];
    array[n_blocks] vector[n_parameters] own;
    for (j in 1:n_blocks) own[j] = low + width .* Phi(effects[participant[s], j]);
    int start = a;
    while (start < b && choice[start] == 0) start += 1;
    {calls}
  }}
}}
"""


def by_trial(number, model):
    """The plain function, changed only to look its parameters up on each trial, and its call."""
    found = re.search(r"real log_likelihood\((.*?)\) \{(.*?)\n\}", plain_program(model), re.S)
    arguments, body = re.split(r",\s+", found[1]), found[2]
    names = [a.split()[1] for a in arguments if a.startswith("real ")][: len(model.parameters)]
    data = [a for a in arguments if a.startswith("array")]
    declare = "".join(f"real {name} = at_start[{n}];" for n, name in enumerate(names, 1))
    look_up = "".join(f"{name} = on_trial[trial, {n}];" for n, name in enumerate(names, 1))
    given = ["choice", "outcome", *(re.search("paid|side|$", a)[0] or "offer" for a in data[2:])]
    return (
        f"real case{number}({', '.join(data)}, vector at_start, array[] vector on_trial, "
        f"real guess_share) {{ {declare} {body.replace('continue;', 'continue;' + look_up)}",
        f"if (which == {number}) target += case{number}({'[a:b], '.join(given)}[a:b], "
        "own[block[start]], own[block[a:b]], share);",
    )


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    found = {}
    for name, options in CASES:
        card = Path(__file__).parent / "cards" / f"{name}.yaml"
        if name.startswith("random"):
            card = tmp_path_factory.mktemp("cards") / card.name
            card.write_text(random_card(int(name.removeprefix("random"))))
        # At 1e-9 from 1, rounding alone moves 1 - reliability by more than these tests allow.
        changes = {"reliability": {"range": [0.5, 0.999]}} if name.startswith("hmm") else {}
        choice = ModelChoice(name=name, card=card if card.exists() else None, parameters=changes)
        found[name, options] = load_models([choice], options)[name]
    return found


@pytest.fixture(scope="module")
def program(models):
    """One for all cases, since each program takes long to compile."""
    functions, calls = zip(*starmap(by_trial, enumerate(models.values())), strict=True)
    source = PROGRAM.format(functions="\n".join(functions), calls="\n".join(calls))
    return compiler.program("plain-likelihoods", source, "-O0")


def stans_density(program, data, point, folder):
    """The log density, less constants, and its gradient in the unconstrained variables."""
    for name, content in (("data", data), ("point", {"params_r": point})):
        (folder / f"{name}.json").write_text(json.dumps(content, default=np.ndarray.tolist))
    words = "log_prob unconstrained_params=point.json jacobian=0 data file=data.json"
    command = [program, *words.split(), "output", "file=out.csv", "sig_figs=17"]
    subprocess.run(command, cwd=folder, check=True)
    (found,) = pd.read_csv(folder / "out.csv", comment="#").to_numpy()
    return found[0], found[1:]


def awkward_study(model, n_blocks):
    """Ragged series with misses, which overflow one set of lanes, and some extreme effects."""
    rng, options = np.random.default_rng(n_blocks), model.options
    length = np.array([5, 12, 1, int(1.4 * LONGEST_STRETCH), *rng.integers(2, 50, 15)])
    participant, n = np.r_[0, np.arange(len(length) - 1)], length.sum()
    choice = rng.integers(1, options + 1, n) * (rng.random(n) > 0.2)
    choice[:10] = 0  # all of one series, and the start of the next
    inputs = {"paid": np.eye(options)[rng.integers(options, size=n)]}
    inputs["offer"] = inputs["magnitude"] = rng.random((n, options))
    inputs["side"] = rng.permuted(np.tile(np.arange(options), (n, 1)), axis=1)
    block = np.arange(n) // 7 % n_blocks
    people, outcome = list(map(str, np.unique(participant))), rng.choice([-1, 1], n) * (choice > 0)
    first = block[np.cumsum(length) - length]
    series = Trials(people, list("abc"[:n_blocks]), participant, first, length, choice, outcome)
    effects = rng.normal(0, 0.8, (len(people), n_blocks, len(model.parameters)))
    effects[-8:] = rng.choice([-6, -3.5, 3.5, 6], effects[-8:].shape) + effects[-8:] / 10
    block = block if n_blocks > 1 else None
    return replace(series, inputs=inputs, block=block, options=options), effects


def scales(model):
    ranges = [p.range if p.fixed is None else (p.fixed,) * 2 for p in model.parameters.values()]
    low, high = np.transpose(ranges)
    return low, high - low


def by_kernel(model, series, effects, share):
    """Each series' log-likelihood, and the gradient, for effects as (person, block, parameter)."""
    effect_of = np.arange(effects[0].size).reshape(effects[0].shape).T
    of_series = Likelihood(model, series, effect_of)
    sets = np.stack([-effects, effects]).reshape(2, len(effects), -1).swapaxes(1, 2)
    values, gradient = of_series.with_gradient(sets, share)
    assert of_series(sets, share) == pytest.approx(values, rel=1e-13)
    return values[1], gradient[1].T.reshape(effects.shape)


@pytest.mark.parametrize("n_blocks", [1, 3])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_stan_finds_the_same_gradient(models, program, case, n_blocks, tmp_path):
    model, share = models[case], SHARE * bool(models[case].guess_share)
    series, effects = awkward_study(model, n_blocks)
    low, width = scales(model)
    data = {"which": CASES.index(case), "n_options": model.options, "low": low, "width": width}
    data |= dict(zip(["n_people", "n_blocks", "n_parameters"], effects.shape, strict=True))
    data |= {"n_series": len(series.length), "n_trials": len(series.choice), **series.inputs}
    data |= {"participant": series.participant + 1, "block": series.trial_condition + 1}
    data |= {"offset_": series.offset, "length": series.length}
    data |= {"choice": series.choice, "outcome": series.outcome}
    expected, slopes = stans_density(program, data, np.r_[effects.ravel(), share], tmp_path)

    values, gradient = by_kernel(model, series, effects, share)
    assert values.sum() == pytest.approx(expected, rel=1e-9)
    assert gradient.ravel() == pytest.approx(slopes[:-1], rel=1e-7, abs=1e-7)
    if share:
        sides = [by_kernel(model, series, effects, share + h)[0].sum() for h in (1e-5, -1e-5)]
        assert np.subtract(*sides) / 2e-5 == pytest.approx(slopes[-1], rel=1e-6)


@pytest.mark.parametrize("n_blocks", [1, 3])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_numpy_replays_what_the_kernel_scores(models, case, n_blocks):
    model = models[case]
    series, effects = awkward_study(model, n_blocks)
    low, width = scales(model)
    values = (low + width * ndtr(effects))[series.participant].swapaxes(0, 1)[:, :, None]
    scores = np.zeros(len(series.choice))
    logits = model.learner.logits
    for trials, chances, own in replay(
        model, series, values if n_blocks > 1 else values[0], logits
    ):
        logs = (log_softmax(own, axis=0) if logits else np.log(chances))[..., 0]
        choice = series.choice[trials]
        assert np.allclose(chances[..., 0], np.exp(logs), rtol=0, atol=1e-12)
        scores[trials] = np.where(choice, logs[choice - 1, np.arange(len(trials))], 0)
    expected = np.add.reduceat(scores, series.offset)
    assert by_kernel(model, series, effects, 0)[0] == pytest.approx(expected, rel=1e-9, abs=1e-8)


def test_gcc_builds_a_kernel_that_agrees(monkeypatch):
    model = load_model("hgf_theta")
    study = (model, *awkward_study(model, 3), SHARE)
    expected, built = by_kernel(*study), []

    def library(source):
        built.append(compiler.library.__wrapped__(source))
        return built[-1]

    monkeypatch.setattr(compiler, "_clang", lambda: None)
    monkeypatch.setattr(compiler, "_folder", compiler._folder.__wrapped__)
    monkeypatch.setattr(likelihood, "library", library)
    for found, usual in zip(by_kernel(*study), expected, strict=True):
        assert found == pytest.approx(usual, rel=1e-9, abs=1e-9)
    assert b"clang version" not in built[0].read_bytes()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_stanc_accepts_the_whole_plain_program(models, case, tmp_path):
    (tmp_path / "plain.stan").write_text(plain_program(models[case]))
    subprocess.run([compiler.cmdstan_home() / "bin/stanc", tmp_path / "plain.stan"], check=True)


@pytest.mark.parametrize("name", ["cu", "rp", "ewa"])
def test_the_shipped_plain_programs_are_up_to_date(name):
    assert bundled(f"stan/plain/{name}.stan").read_text() == plain_program(load_model(name))


def test_a_plain_program_has_the_cards_priors_with_cmdstan_alone(tmp_path):
    from cmdstanpy import CmdStanModel
    from made_up import random_series

    changes = {"beta": {"range": [1, 9], "mu_location": -1, "mu_scale": 2, "sigma_scale": 0.3}}
    changes["alpha"] = {"fixed": -0.2}
    model = load_model({"name": "cu+guessing", "parameters": changes})
    (tmp_path / "cu.stan").write_text(plain_program(model))
    program = CmdStanModel(stan_file=tmp_path / "cu.stan").exe_file
    series = random_series([30, 4, 17], participant=[0, 0, 1])
    data = {"n_participants": 2, "n_series": 3, "participant": series.participant + 1}
    data |= {"n_trials": series.length, "choice": series.choice, "outcome": series.outcome}

    def expected(point):
        mu, sigma, z, share = point[:2], np.exp(point[2:4]), point[4:8], plain.sigmoid(point[8])
        eta, beta = ndtr(mu[:, None] + sigma[:, None] * z.reshape(2, 2))
        total = stats.norm.logpdf([*mu, *sigma], [0, -1, 0, 0], [1, 2, 1, 0.3]).sum()
        total += stats.norm.logpdf(z).sum() + stats.beta.logpdf(share, 1, 19)
        for i, run in zip(series.participant, plain.runs(series), strict=True):
            own = {"eta": eta[i], "beta": 1 + 8 * beta[i], "alpha": -0.2}
            learning = np.exp(plain.log_likelihood("cu", own, *run))
            total += np.log((1 - share) * learning + share / 2 ** np.count_nonzero(run[0]))
        return total

    points = np.random.default_rng(0).normal(0, 0.7, (4, 9))
    gaps = [stans_density(program, data, point, tmp_path)[0] - expected(point) for point in points]
    assert np.ptp(gaps) < 1e-9
