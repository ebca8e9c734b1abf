"""One trial of a model as a graph: the one source of its likelihood, simulation and regressors.

Its symbols are the parameters, the state, and the trial's columns: `choice` (from 1), `outcome`,
and `paid` and each input by option, as in `paid.1`.
"""

from dataclasses import dataclass
from functools import reduce
from string import ascii_lowercase
from typing import TYPE_CHECKING

from flexfit.errors import FlexfitError
from flexfit.models import graph
from flexfit.models.equations import FEEDBACK, REDUCTIONS, Entry, Scope, Value
from flexfit.models.graph import Node, Term, flag, symbol

if TYPE_CHECKING:
    from flexfit.models.cards import Card, Model


@dataclass(frozen=True, eq=False)
class Learner:
    start: dict[Node, Term]  # of each element of the state
    updated: dict[Node, Term]
    logits: list[Term]  # of each option, less the first's; none if a card changes the chances
    chances: list[Term]
    values: list[Term]
    at_choice: dict[str, Term]  # regressors
    at_feedback: dict[str, Term]
    lines: dict[Term, tuple[str, Entry, int]]  # the name and line that first gave each term

    def reads(self, results: list[Term]) -> list[Node]:
        """The symbols that these results depend on, on this trial or through earlier ones."""
        found: list[Node] = []
        while True:
            state = [node for node in found if node in self.start]
            behind = [*results, *(t[node] for node in state for t in (self.start, self.updated))]
            symbols = [node for node in graph.in_order(behind) if node.name]
            if len(symbols) == len(found):
                return symbols
            found = symbols


def build_learner(model: Model) -> Learner:
    options, cards = range(1, model.options + 1), model.cards
    scope = Scope({name: (symbol(name),) for name in model.parameters}, model.options)
    scope.given["option"] = tuple(map(float, options))
    start, state = _start(scope, cards)
    start[trial := symbol("t")] = 1.0
    scope.given["t"] = (trial,)
    for name in (name for card in cards for name in card.inputs):
        scope.given[name] = tuple(symbol(f"{name}.{k}") for k in options)
    scope.absent |= dict.fromkeys(FEEDBACK, "is not known before the choice; use it in `update`.")

    biases = []
    for card in cards:
        scope.run(card.entry("predict"))
        biases.append(scope.per_option(scope.evaluate(card.entry("bias"))))
    value = scope.evaluate(model.entry("value"))
    if len(value) == 1 and isinstance(value[0], Node):
        raise FlexfitError(
            f"{model.entry('value').place()}: 'value' is the same for every option, so it cannot "
            "guide a choice. Use a name from `state`, or write `x if option == A else 0`."
        )
    scope.given["value"] = value = scope.per_option(value)
    logits = _logits(value, [reduce(graph.add, own) for own in zip(*biases, strict=True)])
    rules = [card.entry("chance") for card in cards if card.chance]
    scope.given["chance"] = chances = _softmax(logits, exact=bool(rules))
    for rule in rules:
        scope.given["chance"] = chances = _shares(scope.per_option(scope.evaluate(rule)))
        logits = []
    at_choice = _regressors(scope, cards, "at_choice")

    scope.given |= _feedback(model.options)
    for card in cards:
        scope.run(card.entry("update"))
    updated = {trial: graph.add(trial, 1.0)}
    for name, elements in state.items():
        updated |= dict(zip(elements, scope.per_option(scope.variables[name]), strict=False))
    at_feedback = _regressors(scope, cards, "at_feedback")
    return Learner(
        start, updated, logits, list(chances), list(value), at_choice, at_feedback, scope.lines
    )


def _start(scope: Scope, cards: list[Card]) -> tuple[dict[Node, Term], dict[str, list[Node]]]:
    """The state's starting values, and its elements by name."""
    start: dict[Node, Term] = {}
    state = {}
    for card in cards:
        scope.shared |= card.shared.keys()
        for name in card.state | card.shared:
            kind, width = ("state", scope.options) if name in card.state else ("shared", 1)
            state[name] = [symbol(f"{name}.{k + 1}") for k in range(width)]
            first = scope.evaluate(card.entry(kind, name), name)
            start |= zip(state[name], scope.per_option(first), strict=False)
    scope.variables |= {name: tuple(elements) for name, elements in state.items()}
    return start, state


def chosen_flags(options: int) -> Value:
    """1 for the chosen option. Padding, whose choice is 0, counts as the first."""
    later = [flag("equal", symbol("choice"), k) for k in range(2, options + 1)]
    if options == 2:
        return graph.select(later[0], 0.0, 1.0), *later
    return flag("greater", 2.0, symbol("choice")), *later


def _feedback(options: int) -> dict[str, Value]:
    chosen, outcome = chosen_flags(options), symbol("outcome")
    paid: Value = tuple(symbol(f"paid.{k + 1}") for k in range(options))
    if options == 2:
        won = flag("greater", outcome, 0.0)
        first = flag("greater", graph.select(won, *chosen), 0.0)
        paid = first, graph.select(first, 0.0, 1.0)
    return {"chosen": chosen, "outcome": (outcome,), "paid": paid}


def _logits(value: Value, bias: list[Term]) -> list[Term]:
    alpha = symbol("alpha") if len(value) == 2 else 0.0
    gaps = [graph.add(graph.subtract(own, value[0]), alpha) for own in value[1:]]
    return [0.0] + [
        graph.add(graph.multiply(symbol("beta"), gap), graph.subtract(own, bias[0]))
        for gap, own in zip(gaps, bias[1:], strict=True)
    ]


def _softmax(logits: list[Term], exact: bool) -> Value:
    """Unless it must be exact, a chance under 1e-16 may be 0, which spares an exp."""
    if len(logits) == 2 and not exact:
        first = graph.apply("sigmoid", graph.negate(logits[1]))
        return first, graph.subtract(1.0, first)
    top = reduce(REDUCTIONS["max"], logits)
    return _shares(tuple(graph.apply("exp", graph.subtract(logit, top)) for logit in logits))


def _shares(weights: Value) -> Value:
    return tuple(graph.divide(weight, reduce(graph.add, weights)) for weight in weights)


def _regressors(scope: Scope, cards: list[Card], moment: str) -> dict[str, Term]:
    """One that differs by option gets a name for each, as in `value_a`."""
    found: dict[str, Term] = {}
    for card in cards:
        for name in getattr(card.regressors, moment):
            value = scope.evaluate(card.entry("regressors", moment, name))
            names = [f"{name}_{letter}" for letter in ascii_lowercase] if value[1:] else [name]
            found |= dict(zip(names, value, strict=False))
    return found
