"""Reads a card's equations, a small subset of Python's syntax, into a graph. Nothing is executed.

A value is a tuple of terms: one that all options share, or one for each option.
"""

import ast
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from types import UnionType
from typing import Any

import yaml

from flexfit.errors import FlexfitError, suggest
from flexfit.models import graph
from flexfit.models.graph import Term, apply, flag, select

type Value = tuple[Term, ...]

MOST_CHARACTERS = 10_000  # of one entry of a card
FEEDBACK = ("chosen", "outcome", "paid")
BUILT_IN = {*FEEDBACK, "choice", "option", "t", "value", "chance"}


class Mistake(Exception):
    """In the equations. `Entry.reading` adds where it is."""


@dataclass(frozen=True)
class Entry:
    """The text that a card holds under these keys."""

    file: Path
    keys: tuple[str, ...]
    text: str = ""

    def place(self, line: int = 1) -> str:
        """The file, and its line that holds this line of the text, unless that is inherited."""
        node: Any = yaml.compose(self.file.read_bytes(), yaml.SafeLoader)
        for wanted in self.keys:
            if (node := next((n for key, n in node.value if key.value == wanted), None)) is None:
                return f"{self.file}, {'.'.join(self.keys)}"
        below = line if getattr(node, "style", None) in ("|", ">") else 0
        return f"{self.file}, line {node.start_mark.line + 1 + below}"

    @contextmanager
    def reading(self, line: int = 1) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            raise FlexfitError(f"{self.place(line)}: {mistake}") from None
        except SyntaxError as error:
            text = (error.text or "").strip().replace("ƛ", "l")
            raise FlexfitError(
                f"{self.place(error.lineno or 1)}: `{text}` cannot be read ({error.msg})."
            ) from None
        except RecursionError, MemoryError:
            raise FlexfitError(f"{self.place(line)}: this is too long; split it up.") from None

    def statements(self) -> list[ast.stmt]:
        with self.reading():
            if len(self.text) > MOST_CHARACTERS:
                raise Mistake(f"this is over {MOST_CHARACTERS:,} characters long, the limit.")
            # Python keeps the word lambda for itself, but many papers name a parameter so.
            tree = ast.parse(re.sub(r"\blambda\b", "ƛambda", self.text))
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                node.id = node.id.replace("ƛ", "l")
        return tree.body

    def expression(self) -> ast.expr:
        with self.reading():
            match self.statements():
                case [ast.Expr(expression)]:
                    return expression
            raise Mistake("write one expression here, with no `=`.")


def comments(entry: Entry) -> dict[int, str]:
    """By line. The equations have no strings, so every # starts one."""
    found = enumerate((line.partition("#")[2].strip() for line in entry.text.split("\n")), 1)
    return {number: comment for number, comment in found if comment}


def names_in(node: ast.AST) -> list[str]:
    return [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def binding(node: ast.expr) -> int:
    """How tightly an expression holds together, which decides where it needs brackets."""
    levels: list[type | UnionType] = [
        ast.IfExp,
        ast.Or,
        ast.And,
        ast.Not,
        ast.Compare,
        ast.Add | ast.Sub,
    ]
    levels += [ast.Mult | ast.Div, ast.USub | ast.UAdd, ast.Pow, object]
    return next(n for n, kind in enumerate(levels) if isinstance(getattr(node, "op", node), kind))


def _power(base: Term, exponent: Term) -> Term:
    if exponent in range(-16, 17):
        assert not isinstance(exponent, graph.Node)
        factors: list[Term] = [1.0, *[base] * abs(int(exponent))]
        product = reduce(graph.multiply, factors)
        return product if exponent >= 0 else graph.divide(1.0, product)
    raised = apply("exp", graph.multiply(exponent, apply("log", base)))
    of_zero = select(flag("greater", exponent, 0.0), 0.0, select(exponent, math.inf, 1.0))
    return select(base, raised, of_zero)


def _not(a: Term) -> Term:
    return select(a, 0.0, 1.0)


OPERATORS: dict[type, Callable[..., Term]] = {
    ast.Add: graph.add,
    ast.Sub: graph.subtract,
    ast.Mult: graph.multiply,
    ast.Div: graph.divide,
    ast.Pow: _power,
    ast.USub: graph.negate,
    ast.UAdd: lambda a: a,
    ast.Not: _not,
    ast.And: lambda a, b: select(a, _not(_not(b)), 0.0),
    ast.Or: lambda a, b: select(a, 1.0, _not(_not(b))),
    ast.Gt: partial(flag, "greater"),
    ast.Lt: lambda a, b: flag("greater", b, a),
    ast.GtE: lambda a, b: _not(flag("greater", b, a)),
    ast.LtE: lambda a, b: _not(flag("greater", a, b)),
    ast.Eq: partial(flag, "equal"),
    ast.NotEq: lambda a, b: _not(flag("equal", a, b)),
}
FUNCTIONS: dict[str, Callable[[Term], Term]] = {
    **{name: partial(apply, name) for name in ("exp", "log", "sqrt", "sigmoid")},
    "abs": lambda a: select(flag("greater", 0.0, a), graph.negate(a), a),
    "tanh": lambda a: graph.subtract(graph.multiply(2, apply("sigmoid", graph.add(a, a))), 1),
}
# Of one argument, these run over the options. Of several, they combine the arguments.
REDUCTIONS: dict[str, Callable[[Term, Term], Term]] = {
    "sum": graph.add,
    "max": lambda a, b: select(flag("greater", b, a), b, a),
    "min": lambda a, b: select(flag("greater", a, b), b, a),
}


def _each(function: Callable[..., Term], *values: Value) -> Value:
    width = max(map(len, values))
    return tuple(function(*(value[k % len(value)] for value in values)) for k in range(width))


class Scope:
    """The names that equations can read. Only the state and temporaries can be assigned."""

    def __init__(self, given: dict[str, Value], options: int = 1) -> None:
        self.options = options
        self.given = dict(given)
        self.variables: dict[str, Value] = {}
        self.shared: set[str] = set()
        self.absent: dict[str, str] = {}  # why a name cannot be read here
        self.lines: dict[Term, tuple[str, Entry, int]] = {}  # what first gave each term a name
        self._outside: dict[str, Value] | None = None  # before an `if` that differs by option

    def evaluate(self, entry: Entry, name: str = "") -> Value:
        """An expression, which `name` is then known to hold."""
        expression = entry.expression()
        with entry.reading(expression.lineno):
            value = self._value(expression)
            self._check_width(name, value)
        self.lines = dict.fromkeys(value, (name or entry.keys[-1], entry, 1)) | self.lines
        return value

    def run(self, entry: Entry, statements: list[ast.stmt] | None = None) -> None:
        for statement in entry.statements() if statements is None else statements:
            with entry.reading(statement.lineno):
                self._statement(entry, statement)

    def _statement(self, entry: Entry, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self._assign(name, self._value(value))
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                self._assign(name, self._value(ast.BinOp(target, operator, value)))
            case ast.If():
                return self._branch(entry, statement)
            case ast.Assign([ast.Subscript()]) | ast.AugAssign(ast.Subscript()):
                raise Mistake("to change one option, write `if chosen:` or `if option == A:`.")
            case _:
                raise Mistake("write `name = ...`, `name += ...` or `if ...:` here.")
        origin = name, entry, statement.lineno
        self.lines = dict.fromkeys(self.variables[name], origin) | self.lines

    def _branch(self, entry: Entry, statement: ast.If) -> None:
        condition, before, outside = self._value(statement.test), self.variables, self._outside
        if outside is None and len(condition) > 1:
            self._outside = before
        branches = []
        for branch in (statement.body, statement.orelse):
            self.variables = dict(before)
            self.run(entry, branch)
            branches.append(self.variables)
        (yes, no), self.variables, self._outside = branches, dict(before), outside
        for name in yes | no:
            if name not in yes or name not in no:
                self.absent[name] = "is set in only one branch of an `if`; set it above."
            elif yes[name] is not no[name]:
                self._assign(name, _each(select, condition, yes[name], no[name]))

    def _assign(self, name: str, value: Value) -> None:
        if name in self.given or name in BUILT_IN:
            raise Mistake(f"{name!r} cannot be changed. Give the result another name.")
        self._check_width(name, value)
        self.variables[name] = tuple(iter(value))  # a new tuple, by which a change is known

    def _check_width(self, name: str, value: Value) -> None:
        if name in self.shared and len(value) > 1:
            raise Mistake(
                f"{name!r} is shared, but this gives it a value for each option. Combine them, "
                "as in sum(chosen * x), or move it from `shared` to `state`."
            )

    def _across_options(self, node: ast.expr) -> Value:
        for name in names_in(node):
            if self._outside is not None and self.variables.get(name) is not self._outside.get(
                name
            ):
                raise Mistake(
                    f"{name!r} is read across options inside an `if` that has set it for only "
                    "some of them. Move this line below the `if`."
                )
        return self.per_option(self._value(node))

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int() | float() as number) if number <= sys.float_info.max:
                return (float(number),)
            case ast.Name(name):
                return self._read(name)
            case ast.BinOp(op=ast.BitXor()):
                raise Mistake("write a power with ** in place of ^.")
            case ast.BinOp(a, operator, b) | ast.Compare(a, [operator], [b]) if (
                type(operator) in OPERATORS
            ):
                return _each(OPERATORS[type(operator)], self._value(a), self._value(b))
            case ast.UnaryOp(sign, a) if type(sign) in OPERATORS:
                return _each(OPERATORS[type(sign)], self._value(a))
            case ast.BoolOp(joiner, terms):
                return reduce(partial(_each, OPERATORS[type(joiner)]), map(self._value, terms))
            case ast.IfExp(test, yes, no):
                return _each(select, self._value(test), self._value(yes), self._value(no))
            case ast.Subscript(whole, ast.Name("A" | "B" as letter)):
                return (self._across_options(whole)["AB".index(letter) % self.options],)
            case ast.Call(ast.Name(name), [whole], []) if name in REDUCTIONS:
                return (reduce(REDUCTIONS[name], self._across_options(whole)),)
            case ast.Call(ast.Name(name), [_, *_] as arguments, []):
                return self._call(name, list(map(self._value, arguments)))
        raise Mistake(f"`{ast.unparse(node)}` is not among the forms that equations may use.")

    def _read(self, name: str) -> Value:
        known = (
            {"A": (1.0,), "B": (2.0,), "K": (float(self.options),)} | self.given | self.variables
        )
        if name in known:
            return known[name]
        reason = self.absent.get(name) or f"is not defined above this line. {suggest(name, known)}"
        raise Mistake(f"{name!r} {reason}")

    def _call(self, name: str, arguments: list[Value]) -> Value:
        if name in REDUCTIONS:
            return reduce(partial(_each, REDUCTIONS[name]), arguments)
        if name not in FUNCTIONS:
            known = [*FUNCTIONS, *REDUCTIONS]
            raise Mistake(f"there is no function {name!r}. {suggest(name, known)}")
        if len(arguments) > 1:
            raise Mistake(f"{name} takes one argument.")
        return _each(FUNCTIONS[name], *arguments)

    def per_option(self, value: Value) -> Value:
        return value * (self.options // len(value))
