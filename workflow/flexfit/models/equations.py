"""Reads a card's equations, a small subset of Python's syntax, into a graph. Nothing is executed.

A value is a tuple of terms: one that all options share, or one for each option.
"""

import ast
import math
from collections.abc import Callable
from functools import partial, reduce

from flexfit.errors import suggest
from flexfit.models import graph
from flexfit.models.graph import Term, apply, flag, select

type Value = tuple[Term, ...]

MOST_CHARACTERS = 10_000  # of one entry of a card


class Mistake(Exception):
    """In the equations, with the text of the line that holds it."""

    def __init__(self, message: str, line: str = "") -> None:
        super().__init__(message)
        self.line = line


def _power(base: Term, exponent: Term) -> Term:
    if exponent in range(-16, 17):
        assert not isinstance(exponent, graph.Node)
        factors: list[Term] = [1.0, *[base] * abs(int(exponent))]
        product = reduce(graph.multiply, factors)
        return product if exponent >= 0 else graph.divide(1.0, product)
    raised = apply("exp", graph.multiply(exponent, apply("log", base)))
    return select(flag("equal", base, 0.0), 0.0, raised)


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


def parse(text: str) -> list[ast.stmt]:
    if len(text) > MOST_CHARACTERS:
        raise Mistake(f"the equations are over {MOST_CHARACTERS:,} characters long, the limit.")
    try:
        return ast.parse(text).body
    except SyntaxError as error:
        raise Mistake(f"this cannot be read ({error.msg}).", error.text or "") from None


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
        self.lines: dict[Term, tuple[str, str]] = {}  # the name and line that first gave each term

    def evaluate(self, text: str) -> Value:
        match parse(text.strip()):
            case [ast.Expr(expression)]:
                return self._at(text.strip(), expression, self._value)
        raise Mistake("write one expression here, with no `=`.", text)

    def run(self, text: str) -> None:
        self._run(text, parse(text))

    def _run(self, text: str, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._at(text, statement, partial(self._statement, text))

    @staticmethod
    def _at[N: (ast.stmt, ast.expr), T](text: str, node: N, read: Callable[[N], T]) -> T:
        try:
            return read(node)
        except Mistake as mistake:
            mistake.line = mistake.line or text.splitlines()[node.lineno - 1]
            raise
        except RecursionError:
            raise Mistake("an expression is nested too deeply; split it up.") from None

    def _statement(self, text: str, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self._assign(name, self._value(value))
                line = text.splitlines()[statement.lineno - 1]
                self.lines = dict.fromkeys(self.variables[name], (name, line)) | self.lines
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                whole = ast.Assign([target], ast.BinOp(target, operator, value))
                self._statement(text, ast.copy_location(whole, statement))
            case ast.If(test, body, orelse):
                condition, before, branches = self._value(test), self.variables, []
                for branch in (body, orelse):
                    self.variables = dict(before)
                    self._run(text, branch)
                    branches.append(self.variables)
                yes, no = branches
                self.variables = dict(before)
                for name in yes | no:
                    if name not in yes or name not in no:
                        self.absent[name] = "is set in only one branch of an `if`; set it above."
                    elif yes[name] is not no[name]:
                        self._assign(name, _each(select, condition, yes[name], no[name]))
            case _:
                raise Mistake("write `name = ...`, `name += ...` or `if ...:` here.")

    def _assign(self, name: str, value: Value) -> None:
        if name in self.given:
            raise Mistake(f"{name!r} cannot be changed. Give the result another name.")
        if name in self.shared and len(value) > 1:
            raise Mistake(
                f"{name!r} is shared, but this gives it a value for each option. Combine them, "
                "as in sum(chosen * x), or move it from `shared` to `state`."
            )
        self.variables[name] = value

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int() | float() as number) if abs(number) < math.inf:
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
                value = self._value(whole)
                return (value["AB".index(letter) % len(value)],)
            case ast.Call(ast.Name(name), [_, *_] as arguments, []):
                return self._call(name, list(map(self._value, arguments)))
        raise Mistake(f"`{ast.unparse(node)}` is not among the forms that equations may use.")

    def _read(self, name: str) -> Value:
        known = {"A": (1.0,), "B": (2.0,)} | self.given | self.variables
        if name in known:
            return known[name]
        reason = self.absent.get(name) or f"is not defined above this line. {suggest(name, known)}"
        raise Mistake(f"{name!r} {reason}")

    def _call(self, name: str, arguments: list[Value]) -> Value:
        if name in REDUCTIONS:
            if len(arguments) > 1:
                return reduce(partial(_each, REDUCTIONS[name]), arguments)
            return (reduce(REDUCTIONS[name], self.per_option(*arguments)),)
        if name not in FUNCTIONS:
            known = [*FUNCTIONS, *REDUCTIONS]
            raise Mistake(f"there is no function {name!r}. {suggest(name, known)}")
        if len(arguments) > 1:
            raise Mistake(f"{name} takes one argument.")
        return _each(FUNCTIONS[name], *arguments)

    def per_option(self, value: Value) -> Value:
        return value * (self.options // len(value))
