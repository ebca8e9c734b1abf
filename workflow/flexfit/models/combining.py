"""Finds cards and combines them, as plain mappings: with a base, the choice rule and parts."""

import re
from pathlib import Path
from string import Template
from typing import Any

from flexfit.config.section import read_yaml
from flexfit.errors import FlexfitError, suggest
from flexfit.locations import bundled
from flexfit.models.equations import Entry

type Keys = dict[str, Any]  # of a card

CHOICE_RULE = "stan/choice_rule.yaml"
EQUATIONS = ("state", "shared", "predict", "value", "bias", "chance", "update", "regressors")


def overlay(base: Keys, changes: Keys) -> Keys:
    merged = dict(base)
    for key, change in changes.items():
        nested = isinstance(change, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], change) if nested else change
    return merged


def built_in(name: str, kind: str = "model") -> Path:
    cards = {card.stem: card for card in sorted(bundled(f"stan/{kind}s").glob("*.yaml"))}
    if name not in cards:
        advice = " A variant needs `base`, and a model of your own needs `card`."
        raise FlexfitError(
            f"models: there is no {kind} {name!r}. {suggest(name, cards)}"
            + advice * (kind == "model")
        )
    return cards[name]


def read_card(path: Path) -> Keys:
    card = read_yaml(path) | {"file": path}
    card["parameters"] = card.get("parameters") or {}
    if base := card.pop("base", None):
        card = overlay(read_card(built_in(str(base))), card)
    elif "value" in card:
        card = overlay(read_yaml(bundled(CHOICE_RULE)), card)
    else:
        raise FlexfitError(
            f"{path}: a card needs its equations, under `state`, `value` and `update`; a rule in a "
            "Stan file is not read. The manual's page on your own model shows how to write them."
        )
    for name, given in card["parameters"].items() if isinstance(card["parameters"], dict) else ():
        if isinstance(given, dict) and "range" not in given:
            raise FlexfitError(
                f"{Entry(path, ('parameters', name)).place()}: the parameter {name!r} has no "
                "range. Give its lowest and highest value, as in `range: [0, 1]`."
            )
    return card


def with_part(card: Keys, part: Keys) -> Keys:
    name = part["file"].stem
    added = [*part["parameters"], *(["guess_share"] if part["guess_share"] else [])]
    if clash := [p for p in added if p in card["parameters"] or card.get(p)]:
        raise FlexfitError(f"models: {card['label']} has {clash[0]!r} already; leave out +{name}.")
    if "$" in part["update"]:
        learnt = card["learnt"] or card["value"].strip()
        if learnt not in card["state"]:
            raise FlexfitError(
                f"models: +{name} changes what was learnt about each option, but "
                f"{card['label']} does not say where it keeps that. Leave out +{name}, or name an "
                "entry of `state` under `learnt` in the card."
            )
        start = card["state"][learnt]
        start = f"({start})" if " " in start else start
        part["update"] = Template(part["update"]).substitute(learnt=learnt, start=start)
    return card | {
        "label": f"{card['label']} + {part['label']}",
        "title": f"{card['title']} with {part['title']}",
        "citation": "; ".join(filter(None, [card["citation"], part["citation"]])),
        "parameters": card["parameters"] | part["parameters"],
        "guess_share": card["guess_share"] or part["guess_share"],
        "parts": [*card["parts"], part],
    }


def for_options(card: Keys, options: int) -> Keys:
    """With the choice rule's parameters last, and nothing that sets A against B among more."""
    parameters = dict(card["parameters"])
    parameters |= {name: parameters.pop(name) for name in ("beta", "alpha") if name in parameters}
    if options > 2:
        parameters.pop("alpha", None)
        of_two = read_yaml(bundled(CHOICE_RULE))["regressors"]["at_choice"].items()
        own = dict(item for item in card["regressors"]["at_choice"].items() if item not in of_two)
        card["regressors"] |= {"at_choice": {"chance": "chance"} | own}
    return card | {"parameters": parameters, "options": options}


def tied(card: Keys, name: str, other: str) -> Keys:
    """Without one parameter, in whose place the equations read another."""
    word, parameters = re.compile(rf"\b{name}\b"), card["parameters"]

    def renamed(text: Any) -> Any:
        if isinstance(text, dict):
            return {key: renamed(inner) for key, inner in text.items()}
        return word.sub(other, text)

    for one in (card, *card["parts"]):
        one |= {key: renamed(one[key]) for key in EQUATIONS if key in one}
    parameters[other]["meaning"] += f", and {parameters.pop(name)['meaning']}"
    parameters[other]["explanation"] = ""
    return card | {
        "derived": {n: d for n, d in card["derived"].items() if not word.search(d["formula"])},
        "optimise": [searched for searched in card["optimise"] if searched != name],
        "feedback_pair": None if name in (card["feedback_pair"] or ()) else card["feedback_pair"],
    }
