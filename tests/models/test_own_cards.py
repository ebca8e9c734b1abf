"""A user's card: its mistakes, parts, plain program and typeset equations."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from flexfit import cli
from flexfit.config.models import ModelChoice
from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.locations import bundled
from flexfit.models import compiler
from flexfit.models.cards import load_model, load_models
from flexfit.models.free_play import play
from flexfit.models.kernel import generate
from flexfit.models.trying import try_model
from flexfit.models.typeset import typeset
from flexfit.tasks.bandits.schedules import Schedule

CARD = """\
label: Q learner
title: a learner with a W in its title
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
state: {V: 0}
shared: {s: 1}
value: V
update: |
  error = outcome - V
  if chosen:
      V += eta * error   # eq. 1
"""


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Writes the card with one edit. Nothing may compile."""
    monkeypatch.delattr(compiler, "_run")

    def edited(old="", new=""):
        assert old in CARD
        (path := tmp_path / "my card.yaml").write_text(CARD.replace(old, new, 1))
        return path

    return edited


def load(*choices):
    return load_models([ModelChoice.parse(choice, "config") for choice in choices])


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("eta * error", "etta * error", 11, "'etta' is not defined .* Did you mean 'eta'"),
        ("value: V", "value: W", 7, "'W' is not defined"),
        ("{V: 0}", "{V: Q}", 5, "'Q' is not defined"),
        ("value: V", "value: V * outcome", 7, "'outcome' is not known before the choice"),
        ("value: V", "value: s", 7, "'value' is the same for every option"),
        ("value: V", "value: x = V", 7, "write one expression"),
        ("eta * error", "error / 2", 4, "'eta' has no effect"),
        ("V += eta * error", "V += error / 2; unused = eta", 4, "'eta' has no effect"),
        (", range: [0, 1]", "", 4, "'eta' has no range"),
        ("outcome - V", "outcome - log(V)", 9, "on trial 1, 'error' is not a finite .* eta = "),
        ("outcome - V", "outcome / (5 - t)", 9, "on trial 5, 'error' is not a finite"),
        ("eta * error", "sqrt(eta - 0.01) * error", 11, "'V' is not a finite .* eta = 0.00|e-06"),
        ("eta * error", "eta * error * V ** -0.5", 11, "'V' is not a finite"),
        ("{V: 0}", "{V: log(eta - 0.5)}", 5, "'V' is not a finite"),
        ("value: V", "value: 1 / V", 7, "'value' is not a finite"),
        (
            "value: V",
            "value: V\nderived: {d: {symbol: d, meaning: d, formula: log(alpha)}}",
            8,
            "'d' is not a finite",
        ),
        ("if chosen:", "if chosen", 10, "`if chosen` cannot be read"),
        ("eta * error", "eta error", 11, "`V \\+= eta error.*` cannot be read"),
        ("eta * error", "eta * error ^ 2", 11, r"with \*\*"),
        ("eta * error", "eta * expp(error)", 11, "Did you mean 'exp'"),
        ("eta * error", "eta * exp(error, 2)", 11, "exp takes one argument"),
        ("eta * error", "eta" + " * s" * 2000, "(9|11)", "too long"),
        ("eta * error", "eta * 1" + "0" * 400, 11, "is not among the forms"),
        ("V += eta", "V[A] += eta", 11, "write `if chosen:`"),
        ("error = outcome - V", "eta = 1", 9, "'eta' cannot be changed"),
        ("value: V", "value: V\npredict: outcome = 1", 8, "'outcome' cannot be changed"),
        ("error = outcome - V", "s = error = 1", 9, "write `name = "),
        ("error = outcome - V", "s = V", 9, "'s' is shared"),
        ("{s: 1}", "{s: option}", 6, "'s' is shared"),
        ("# eq. 1", "\n      x = 1\n  V += x", 13, "'x' is set in only one branch"),
        ("# eq. 1", "\n      V /= sum(V)", 12, "'V' is read across options"),
        # Python that is not equations.
        ("error = outcome - V", "import os", 9, "write `name = "),
        ("error = outcome - V", "for k in V: pass", 9, "write `name = "),
        ("outcome - V", "open('made', 'w')", 9, "`'made'` is not among the forms"),
        ("outcome - V", "np.exp(V)", 9, r"`np.exp\(V\)` is not among the forms"),
        ("outcome - V", "V.__class__", 9, "is not among the forms"),
        ("outcome - V", "(lambda: V)()", 9, r"\(lambda: V\)\(\)` cannot be read"),
        ("outcome - V", "[x for x in V]", 9, "is not among the forms"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_a_mistake_gets_its_card_line_and_name(card, old, new, line, message):
    path = card(old, new)
    with pytest.raises(FlexfitError, match=f"^{re.escape(str(path))}, line {line}: .*({message})"):
        load_model({"name": "mine", "card": path})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("value: V", "value: V\noptimize: [eta]", "Did you mean 'optimise'"),
        ("value: V", "value: V\noptimise: [et]", "Did you mean 'eta'"),
        ("  eta:", "  pass:", "'pass' is taken; choose another, like pass_"),
        ("{V: 0}", "{V: 0, eta: 0}", "'eta' is taken"),
        (CARD[CARD.index("state") :], "rule: mine.stan", "a rule in a Stan file is not read"),
    ],
)
def test_a_mistake_in_the_keys_names_the_card(card, old, new, message):
    with pytest.raises(FlexfitError, match=f"my card.yaml: .*{message}"):
        load_model({"name": "mine", "card": card(old, new)})


@pytest.mark.parametrize("name", [card.stem for card in bundled("stan/models").iterdir()])
def test_the_built_in_cards_have_no_mistake(name):
    for options in {2, load_model(name).most_options}:
        try_model(load_model(f"{name}+stickiness+guessing", options))


def test_the_manuals_cards_have_no_mistake(tmp_path):
    blocks = re.findall(r"```yaml\n(label:.*?)```", bundled("docs/your-model.md").read_text(), re.S)
    assert blocks
    for block in blocks:
        (tmp_path / "card.yaml").write_text(block)
        load_model({"name": "mine", "card": tmp_path / "card.yaml"})


@pytest.mark.parametrize("name", ["mine", "cu"])
def test_a_part_joins_a_users_learner_which_is_as_fast_as_a_built_in_one(card, name):
    narrow = {"kappa": {"range": [0, 1]}}
    models = load(
        {"name": name, "card": card()},
        f"{name}+stickiness",
        {"name": "narrow", "base": f"{name}+stickiness+guessing", "parameters": narrow},
    )
    assert generate(models[name]) == generate(load_model("rw"))
    assert models[f"{name}+stickiness"].label == "Q learner + stickiness"
    for sticky in (models[f"{name}+stickiness"], models["narrow"]):
        assert generate(sticky) == generate(load_model("rw+stickiness"))
    assert models["narrow"].free["kappa"].range == (0, 1) and models["narrow"].guess_share


@pytest.mark.parametrize(
    ("name", "message"),
    [("rw+stikiness", "Did you mean 'stickiness'"), ("rw+guessing+guessing", "already")],
)
def test_a_mistake_in_the_parts(name, message):
    with pytest.raises(FlexfitError, match=message):
        load_model(name)


def test_free_play_counts_answered_trials_as_the_fit_does(card):
    path = card("value: V", "value: V + 100 * (option == (A if t == 3 else B))")
    answered, lone = np.array([1, 0, 0, 1, 1, 1]), np.array([[0], [0], [6]])
    schedule = Schedule(Trials(["p"], [""], *lone, answered, answered), np.full((6, 2), 0.5))
    model = load_model({"name": "mine", "card": path})
    played = play(model, schedule, np.array([[[0.5, 5, 0]]]), np.random.default_rng(1))
    assert played.choice[0].tolist() == [2, 0, 0, 2, 1, 2]


def test_show_prints_a_card_with_its_parts_names_and_comments(card, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["flexfit", "show", f"{card()}+stickiness", "--options", "3"])
    cli.main()
    program = capsys.readouterr().out
    assert "V[k] += eta * error[k];  // eq. 1" in program and "int K = 3;" in program
    assert "kappa = -3 + 6 * Phi(" in program and "alpha" not in program
    monkeypatch.setattr(sys, "argv", ["flexfit", "show", "hgf", "--options", "3"])
    with pytest.raises(SystemExit, match="at most 2 options"):
        cli.main()


def as_text(mathml):
    return "".join(ElementTree.fromstring(mathml).itertext()).replace("\xa0", " ")


def test_equations_are_typeset_in_the_cards_symbols():
    steps = typeset(load_model("ewa+stickiness"))
    assert [as_text(line) for line, _ in steps["choice"]] == [
        "value=V",
        "P(option)∝exp(β⋅(value+α⋅(option=B))+κ⋅was_chosen)",
    ]
    test, value, weight, _ = steps["update"]
    assert (as_text(test[0]), as_text(weight[0]), weight[1]) == ("if chosen:", "n←ρ⋅n+1", "eq. 4")
    fraction = ElementTree.fromstring(value[0]).find(".//mfrac")
    assert ["".join(part.itertext()) for part in fraction] == ["φ⋅n⋅V+outcome", "ρ⋅n+1"]


def test_typeset_equations_keep_their_brackets_and_a_symbol_stays_text(card):
    path = card("eta * error", "eta * (error - (V - s)) * (-s) ** 2 * (s < 2)")
    path.write_text(path.read_text().replace("η", "<b>&"))
    line, _ = typeset(load_model({"name": "mine", "card": path}))["update"][-1]
    assert as_text(line) == "V←V+<b>&⋅(error−(V−s))⋅(−s)2⋅(s<2)"
