"""Writes a model's log-likelihood and its gradient as a Stan function of plain numbers.

stan/kernel.stan.jinja has the loops. This fills them with one trial forward and one backward.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce

from jinja2 import StrictUndefined, Template

from flexfit.locations import bundled
from flexfit.models import graph
from flexfit.models.cards import Model
from flexfit.models.equations import REDUCTIONS
from flexfit.models.graph import Node, Term, select, symbol
from flexfit.models.learner import Learner, chosen_flags

LANES = 16  # series that run side by side, in the processor's vectors
LARGE = 1e100  # a product of totals is divided by this whenever it is larger


@dataclass(frozen=True)
class Kernel:
    source: str
    columns: list[str]  # of the trials, in the order in which it reads them


def generate(model: Model) -> Kernel:
    return _generate(model.learner, tuple(model.parameters))


@cache
def _generate(learner: Learner, names: tuple[str, ...]) -> Kernel:
    live = graph.apply("greater", symbol("choice"), 0.0)
    parameters = [symbol(name) for name in names]
    scored = learner.logits[1:] or learner.chances
    read = learner.reads([*scored, live])
    state = [node for node in read if node in learner.start]
    columns = [node for node in read if node not in state and node not in parameters]
    results = [*scored, *(learner.updated[node] for node in state)]

    # What is costly and constant is computed once for each stretch of trials.
    varying = set(state + columns)
    for node in (nodes := graph.in_order(results)):
        varying |= set() if varying.isdisjoint(node.operands) else {node}
    constants = [
        *parameters,
        *(n for n in nodes if n.operation in graph.COSTLY and n not in varying),
    ]
    # State that no parameter moves, such as the last choice, needs no slope.
    moving: list[Node] = []
    for _ in state:
        moved = graph.depending_on(parameters + moving, [*results, *learner.start.values()])
        moving = [n for n in state if {learner.updated[n], learner.start[n]} & moved]

    sums = [symbol("sum of logs"), symbol("product of totals")]
    score = _score_logits if learner.logits else _score_chances
    logs, product, found = score(learner.logits or learner.chances, live, *sums)
    residuals = {symbol(f"residual {k}"): residual for k, residual in enumerate(found)}
    later = {node: symbol(f"slope of {i}") for i, node in enumerate(moving + constants)}
    seeds: list[tuple[Term, Term]] = [*zip(scored, residuals, strict=True)]
    seeds += [(learner.updated[node], later[node]) for node in moving]
    slopes = dict(zip(later, graph.backward(seeds, list(later)), strict=True))
    slopes |= {node: graph.add(later[node], slopes[node]) for node in constants}
    # The way back reads what was costly on the way forward, and computes the rest again.
    costly = [node for node in nodes if node.operation in graph.COSTLY and node in varying]
    keepable = {*state, *costly, *residuals}
    kept = [n for n in graph.in_order(slopes.values(), keepable | {*constants}) if n in keepable]

    first = graph.apply("greater", symbol("is first"), 0.0)
    entry = {node: select(first, learner.start[node], node) for node in state}
    # A constant that only a branch reads may be infinite, where its slope is 0.
    seeds = [(entry.get(node, node), select(slope, slope, 0.0)) for node, slope in later.items()]
    exit_slopes = graph.backward(seeds, moving + parameters)

    own = _places("lane", "", [*constants, *sums, *state, *later.values()])
    tape, trial = _places("tape", "kept + ", kept), _places("trials", "row + ", columns)
    given = {node: own[node] for node in parameters + state} | {symbol("is first"): "first"}
    loops = {
        "enter": _statements(
            {own[n]: entry.get(n, n) for n in constants[len(parameters) :] + state}, given
        ),
        "forward": _statements(
            {tape[node]: residuals.get(node, node) for node in kept}
            | {own[node]: select(live, learner.updated[node], node) for node in state}
            | {own[sums[0]]: logs, own[sums[1]]: product},
            own | trial,
        ),
        "backward": _statements(
            {own[later[node]]: slope for node, slope in slopes.items()}, own | trial | tape
        ),
        "leave": _statements(
            {
                own[later[n]]: slope
                for n, slope in zip(moving + parameters, exit_slopes, strict=True)
            },
            own | given,
        ),
    }
    template = bundled("stan/kernel.stan.jinja").read_text()
    source = Template(template, undefined=StrictUndefined, keep_trailing_newline=True).render(
        {name: "\n".join(lines) for name, lines in loops.items()},
        lanes=LANES,
        n_parameters=len(parameters),
        n_own=LANES * len(own),
        n_kept=LANES * len(kept),
        n_read=LANES * len(columns),
        logs=LANES * len(constants),
        products=LANES * (len(constants) + 1),
        parameter_slopes=LANES * (len(own) - len(constants)),
    )
    return Kernel(source, [node.name for node in columns])


def _score_logits(
    logits: list[Term], live: Term, logs: Term, product: Term
) -> tuple[Term, Term, list[Term]]:
    """Adds log P(choice) to logs − log(product), and gives its slope in each logit but the first.

    Logarithms are slow, so the softmax's totals are multiplied up over many trials.
    """
    chosen, top = chosen_flags(len(logits)), reduce(REDUCTIONS["max"], logits)
    own = reduce(graph.add, map(graph.multiply, chosen, logits, strict=True))
    if len(logits) == 2:  # the larger weight is 1, which spares an exp
        ahead = graph.apply("greater", logits[1], 0.0)
        smaller = graph.apply("small_exp", select(ahead, graph.negate(logits[1]), logits[1]))
        weights, total = [select(ahead, 1.0, smaller)], graph.add(smaller, 1.0)
    else:
        weights = [graph.apply("small_exp", graph.subtract(logit, top)) for logit in logits]
        weights, total = weights[1:], reduce(graph.add, weights)
    residuals = [
        select(live, graph.subtract(flag, graph.divide(weight, total)), 0.0)
        for flag, weight in zip(chosen[1:], weights, strict=True)
    ]
    logs = graph.add(logs, select(live, graph.subtract(own, top), 0.0))
    return logs, graph.multiply(product, select(live, total, 1.0)), residuals


def _score_chances(
    chances: list[Term], live: Term, logs: Term, product: Term
) -> tuple[Term, Term, list[Term]]:
    """The same, with the slope in each chance. A total is then 1 / P(choice), and has no bound."""
    chosen = chosen_flags(len(chances))
    total = graph.divide(1.0, reduce(graph.add, map(graph.multiply, chosen, chances, strict=True)))
    product = graph.multiply(product, select(live, total, 1.0))
    large = graph.apply("greater", product, LARGE)
    return (
        graph.subtract(logs, select(large, math.log(LARGE), 0.0)),
        graph.multiply(product, select(large, 1 / LARGE, 1.0)),
        [select(live, graph.multiply(flag, total), 0.0) for flag in chosen],
    )


def _places(vector: str, start: str, nodes: Sequence[Node]) -> dict[Node, str]:
    return {node: f"{vector}[{start}{LANES * n} + i]" for n, node in enumerate(nodes)}


def _statements(targets: Mapping[str, Term], places: Mapping[Node, str]) -> Iterator[str]:
    """Reads all that the targets need before it writes any of them."""
    names: dict[Term, str] = {}

    def spell(term: Term) -> str:
        if isinstance(term, Node):
            return names[term]
        return f"({float(term)!r})".replace("inf", "1.0 / 0").replace("nan", "0.0 / 0")

    for node in graph.in_order(targets.values(), places):
        text = places.get(node) or graph.OPERATIONS[node.operation][1].format(
            *[spell(operand) for operand in node.operands]
        )
        if node.operation in graph.TESTS:
            names[node] = f"({text})"
        else:
            names[node] = f"x{len(names)}"
            yield f"real {names[node]} = {text};"
    for place, term in targets.items():
        yield f"{place} = {spell(term)};"
