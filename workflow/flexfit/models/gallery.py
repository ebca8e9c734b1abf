"""Writes docs/models.md from the cards: python -m flexfit.models.gallery > docs/models.md"""

from textwrap import fill, indent

from flexfit.locations import bundled
from flexfit.models.cards import Card, Model, Quantity, load_model

OF_EVERY_LEARNER = ("chance_a", "preference")
INTRODUCTION = """\
<!-- Generated from the cards by `python -m flexfit.models.gallery > docs/models.md`. -->
# The models

A model is a learner, to which you can add parts with `+`:

```yaml
models: [rw, cu, hmm, rp+stickiness, rw+forgetting+lapse]
```

Every learner gives each option a value. An option is then chosen in proportion to
exp(β × value + bias), where only parts add a bias. With two options, every learner also has
`alpha` (α, from −0.5 to 0.5), which is added to the value of B.

Equations apply to each option in turn. In them, `outcome` is 1 for a win and −1 for a loss,
`chosen` is 1 for the chosen option, `paid` is 1 for the option that would have won, and `K` is the
number of options. [Your own model](your-model.md) explains the notation and says how the models
were checked. [The config's reference](../config/README.md#modelsparameters) shows how to change a
range or fix a parameter.
"""


def gallery() -> str:
    learners, parts = (
        sorted(card.stem for card in bundled(f"stan/{kind}").glob("*.yaml"))
        for kind in ("models", "parts")
    )
    cards: dict[str, Card] = {name: load_model(name) for name in learners}
    cards |= {name: load_model(f"rw+{name}").parts[0] for name in parts}
    lines = [INTRODUCTION, "| Name | Kind | Is |", "|---|---|---|"]
    for name, card in cards.items():
        lines += [
            f"| [`{name}`](#{name}) | {'Part' if name in parts else 'Learner'} | {card.title} |"
        ]
    for name, card in cards.items():
        source = f" ({card.citation})" * bool(card.citation)
        about = f"**{card.title[0].upper()}{card.title[1:]}**{source}. {card.advice} {_needs(card)}"
        lines += ["", f"## {name}", "", fill(about, 100), *_equations(card), *_parameters(card)]
        if isinstance(card, Model):
            names = [name for name in card.regressor_names if name not in OF_EVERY_LEARNER]
            lines += ["", fill(f"Its own regressors are {_code(names)}.", 100)]
    return "\n".join(lines) + "\n"


def _code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _needs(card: Card) -> str:
    needs = f"On each trial it reads {_code(card.inputs)}. " * bool(card.inputs)
    if not isinstance(card, Model):
        return needs
    if card.most_options == 2:
        return f"{needs}It takes only two options."
    paid = "paid" in load_model(card.name, 3).needs
    return needs + "With more than two options it needs `rewarded_option`." * paid


def _equations(card: Card) -> list[str]:
    value = f"value = {card.value}" if isinstance(card, Model) else ""
    choice = [card.predict, value, f"bias = {card.bias}" * (card.bias != "0")]
    steps = {
        "At the start": [f"{name} = {first}" for name, first in (card.state | card.shared).items()],
        "Before the choice": [*choice, f"chance = {card.chance}" * bool(card.chance)],
        "After the feedback": [card.update],
    }
    lines = []
    for step, texts in steps.items():
        if any(texts):
            lines += [f"{step}:", *(indent(text.rstrip(), "    ") for text in texts if text)]
    return ["", "```text", *lines, "```"] if lines else []


def _parameters(card: Card) -> list[str]:
    rows: list[tuple[str, Quantity, str]] = [
        (name, p, "{:g} to {:g}".format(*p.range) if p.fixed is None else f"fixed at {p.fixed:g}")
        for name, p in card.parameters.items()
        if name != "alpha"
    ]
    if isinstance(card, Model):
        rows += [(name, own, f"derived: `{own.formula}`") for name, own in card.derived.items()]
    if share := card.guess_share:
        rows += [
            ("guess_share", share, "one per group, prior Beta({:g}, {:g})".format(*share.prior))
        ]
    table = [f"| `{name}` | {own.symbol} | {own.meaning} | {span} |" for name, own, span in rows]
    return ["", "| Parameter | Symbol | Meaning | Range |", "|---|---|---|---|", *table]


if __name__ == "__main__":
    print(gallery(), end="")
