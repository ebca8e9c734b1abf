"""Arithmetic as a graph, which can be differentiated, printed as Stan, or run on arrays.

Equal expressions are one node, so nothing is computed twice. SymPy would reorder the papers'
terms, and takes longer to import than this takes to generate a kernel.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np
from scipy.special import expit

LARGEST_EXPONENT = 700  # exp stops growing here, as in stan/arithmetic.stan

# Each operation on arrays, and in Stan.
OPERATIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "add": (operator.add, "{} + {}"),
    "subtract": (operator.sub, "{} - {}"),
    "multiply": (operator.mul, "{} * {}"),
    "negate": (operator.neg, "-{}"),
    "invert": (lambda x: np.divide(1.0, x), "1 / {}"),
    "exp": (lambda x: np.exp(np.minimum(x, LARGEST_EXPONENT)), "quick_exp({})"),
    "small_exp": (np.exp, "small_exp({})"),  # of a number up to 0, to be added to 1
    "log": (np.log, "log({})"),
    "sqrt": (np.sqrt, "sqrt({})"),
    "sigmoid": (expit, "quick_sigmoid({})"),
    "greater": (np.greater, "{} > {}"),
    "equal": (np.equal, "{} == {}"),
    "select": (np.where, "{} ? {} : {}"),
}
TESTS = ("greater", "equal")
COSTLY = ("invert", "exp", "log", "sqrt", "sigmoid")

type Term = Node | float


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    operation: str  # one of OPERATIONS, or "symbol"
    operands: tuple[Term, ...] = ()
    name: str = ""


@cache
def symbol(name: str) -> Node:
    return Node("symbol", name=name)


@cache
def _node(operation: str, *operands: Term) -> Node:
    return Node(operation, operands)


def apply(operation: str, *operands: Term) -> Term:
    if any(isinstance(operand, Node) for operand in operands):
        return _node(operation, *(x if isinstance(x, Node) else float(x) for x in operands))
    with np.errstate(all="ignore"):
        return float(OPERATIONS[operation][0](*operands))


def _operands(term: Term, operation: str) -> tuple[Term, ...]:
    return term.operands if isinstance(term, Node) and term.operation == operation else ()


def _masked(term: Term) -> tuple[Term, ...]:
    """The test and branches of a selection that is zero on one side."""
    parts = _operands(term, "select")
    return parts if 0 in parts else ()


def add(a: Term, b: Term) -> Term:
    if a == 0 or b == 0:
        return a or b
    if (x := _masked(a)) and (y := _masked(b)) and x[0] is y[0]:
        return select(x[0], add(x[1], y[1]), add(x[2], y[2]))
    if negated := _operands(b, "negate"):
        return apply("subtract", a, *negated)
    if negated := _operands(a, "negate"):
        return apply("subtract", b, *negated)
    return apply("add", a, b)


def negate(a: Term) -> Term:
    if parts := _masked(a):
        return select(parts[0], negate(parts[1]), negate(parts[2]))
    return negated[0] if (negated := _operands(a, "negate")) else apply("negate", a)


def subtract(a: Term, b: Term) -> Term:
    return add(a, negate(b))


def multiply(a: Term, b: Term) -> Term:
    for x, y in ((a, b), (b, a)):
        if x in (0, 1):
            return x and y
        # So a branch that is not taken adds nothing to a gradient, even where it is infinite.
        if parts := _masked(x):
            return select(parts[0], multiply(parts[1], y), multiply(parts[2], y))
    return apply("multiply", a, b)


def divide(a: Term, b: Term) -> Term:
    return multiply(a, apply("invert", b))


def select(test: Term, yes: Term, no: Term) -> Term:
    """`yes` where `test` is not zero."""
    if not isinstance(test, Node) or yes == no:
        return yes if test else no
    if (parts := _operands(test, "select")) and {0, 1} >= set(parts[1:]):
        return select(parts[0], *(yes if flag else no for flag in parts[1:]))
    if test.operation not in TESTS:
        return select(apply("equal", test, 0), no, yes)
    if (inner := _operands(yes, "select")) and inner[0] is test:
        return select(test, inner[1], no)
    if (inner := _operands(no, "select")) and inner[0] is test:
        return select(test, yes, inner[2])
    return apply("select", test, yes, no)


def flag(test: str, a: Term, b: Term) -> Term:
    """1 where one of TESTS holds, else 0."""
    return select(apply(test, a, b), 1.0, 0.0)


def in_order(results: Iterable[Term], known: Container[Node] = ()) -> list[Node]:
    """The nodes behind the results, each after its operands. It does not look behind `known`."""
    found: dict[Node, None] = {}
    stack = [(term, False) for term in reversed(list(results))]
    while stack:
        term, ready = stack.pop()
        if not isinstance(term, Node) or term in found:
            continue
        if ready or term in known:
            found[term] = None
        else:
            stack += [(term, True), *((operand, False) for operand in reversed(term.operands))]
    return list(found)


def depending_on(sources: Iterable[Node], results: Iterable[Term]) -> set[Node]:
    """The sources, and the nodes behind the results that move smoothly with them."""
    found = set(sources)
    for node in in_order(results):
        if node.operation not in TESTS and not found.isdisjoint(node.operands):
            found.add(node)
    return found


def _pull(node: Node, slope: Term) -> Sequence[Term]:
    """What each operand gets of the slope at `node`, by the chain rule."""
    a, b = node.operands[0], node.operands[-1]
    match node.operation:
        case "add":
            return slope, slope
        case "subtract":
            return slope, negate(slope)
        case "multiply":
            return multiply(slope, b), multiply(slope, a)
        case "negate":
            return (negate(slope),)
        case "invert":
            return (negate(multiply(multiply(slope, node), node)),)
        case "exp":
            return (multiply(slope, node),)
        case "log":
            return (divide(slope, a),)
        case "sqrt":
            # A count that is still 0 moves with no parameter, and must not give 0 / 0.
            return (select(apply("greater", node, 0.0), divide(multiply(slope, 0.5), node), 0.0),)
        case "sigmoid":
            return (multiply(slope, multiply(node, subtract(1.0, node))),)
        case _:
            return 0.0, select(a, slope, 0.0), select(a, 0.0, slope)


def backward(seeds: Sequence[tuple[Term, Term]], sources: Sequence[Node]) -> list[Term]:
    """The slope at each source, given pairs of a result and the slope at it."""
    results = [result for result, _ in seeds]
    moving = depending_on(sources, results)
    nodes = in_order(results)
    unsafe = depending_on((n for n in nodes if n.operation in ("invert", "log", "sqrt")), results)
    shares: defaultdict[Term, list[Term]] = defaultdict(lambda: [0.0])
    for result, slope in seeds:
        shares[result].append(slope)
    for node in reversed(in_order(results, sources)):
        if node in moving and node not in sources:
            slope = reduce(add, shares[node])
            # Where only branches read a node, none may be taken, and it may then be infinite.
            in_branches = all(share == 0 or _masked(share) for share in shares[node])
            if node in unsafe and in_branches and not _masked(slope):
                slope = select(slope, slope, 0.0)
            for operand, share in zip(node.operands, _pull(node, slope), strict=True):
                shares[operand].append(share)
    return [reduce(add, shares[source]) for source in sources]


def on_arrays(results: Sequence[Term]) -> Callable[[Mapping[str, Any]], list[Any]]:
    """A function from the symbols' values, by name, to the results."""
    nodes = in_order(results)

    def evaluate(symbols: Mapping[str, Any]) -> list[Any]:
        values: dict[Term, Any] = {}
        with np.errstate(all="ignore"):
            for node in nodes:
                if node.name:
                    values[node] = symbols[node.name]
                else:
                    operands = [values.get(operand, operand) for operand in node.operands]
                    values[node] = OPERATIONS[node.operation][0](*operands)
        return [values.get(result, result) for result in results]

    return evaluate
