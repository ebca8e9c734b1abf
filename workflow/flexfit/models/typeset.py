"""A card's equations as MathML, in its parameters' symbols."""

import ast
from collections.abc import Iterator
from html import escape

from flexfit.models.cards import Model
from flexfit.models.equations import Entry, binding, comments

SIGNS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "−", ast.Mult: "⋅", ast.UAdd: "+", ast.USub: "−"},
    **{ast.Gt: ">", ast.GtE: "≥", ast.Lt: "<", ast.LtE: "≤", ast.Eq: "=", ast.NotEq: "≠"},
}


def typeset(model: Model) -> dict[str, list[tuple[str, str]]]:
    """For each step of a trial, its lines as MathML, each with the card's comment as text."""
    symbols = {name: parameter.symbol for name, parameter in model.parameters.items()}

    def equation(name: str, entry: Entry) -> tuple[str, str]:
        return _symbol(name) + _tag("mo", "=") + _math(entry.expression(), symbols), ""

    def lines(key: str) -> Iterator[tuple[str, str]]:
        for entry in (card.entry(key) for card in model.cards):
            notes = comments(entry)
            for depth, number, line in _lines(entry.statements(), symbols):
                yield f'<mspace width="{1.5 * depth}em"/>{line}', notes.get(number, "")

    shift = "value + alpha * (option == B)" if "alpha" in model.parameters else "value"
    utility = ast.parse(f"beta * ({shift})", mode="eval").body
    for card in (card for card in model.cards if card.bias != "0"):
        utility = ast.BinOp(utility, ast.Add(), card.entry("bias").expression())
    rules: list[ast.expr] = [ast.Call(ast.Name("exp"), [utility])]
    rules += [card.entry("chance").expression() for card in model.cards if card.chance]
    chance = _symbol("chance") if rules[1:] else _symbol("P") + _brackets(_symbol("option"))
    choice = [(chance + _tag("mo", "∝") + _math(rule, symbols), "") for rule in rules]
    steps = {
        "start": [
            equation(name, card.entry(kind, name))
            for card in model.cards
            for kind in ("state", "shared")
            for name in getattr(card, kind)
        ],
        "choice": [*lines("predict"), equation("value", model.entry("value")), *choice],
        "update": list(lines("update")),
    }
    return {
        step: [(f'<math displaystyle="true">{line}</math>', note) for line, note in found]
        for step, found in steps.items()
        if found
    }


def _tag(name: str, *children: str) -> str:
    return f"<{name}>{''.join(children)}</{name}>"


def _words(text: str) -> str:
    return _tag("mtext", text.replace(" ", "\N{NO-BREAK SPACE}"))


def _brackets(*children: str, pair: str = "()") -> str:
    # Browsers would otherwise enlarge each pair that holds another.
    tall = "true" if "<mfrac>" in "".join(children) else "false"
    left, right = (f'<mo stretchy="{tall}">{sign}</mo>' for sign in pair)
    return _tag("mrow", left, *children, right)


def _symbol(text: str) -> str:
    """What follows a single letter is its subscript, as in `η rew`, `V_old` and `m2`."""
    if text[1:2] in (" ", "_") or text[1:].isdigit():
        below = _tag("mtext", escape(text[1:].lstrip(" _")))
        return _tag("msub", _tag("mi", escape(text[0])), below)
    return _tag("mi", escape(text))


def _lines(
    statements: list[ast.stmt], symbols: dict[str, str], depth: int = 0
) -> Iterator[tuple[int, int, str]]:
    """Each with its depth, and its line in the card's entry."""
    for statement in statements:
        match statement:
            case ast.If(test, body, orelse):
                yield depth, statement.lineno, _words("if ") + _math(test, symbols) + _words(":")
                yield from _lines(body, symbols, depth + 1)
                yield from [(depth, 0, _words("otherwise:"))] if orelse else []
                yield from _lines(orelse, symbols, depth + 1)
                continue
            case ast.AugAssign(target, operator, change):
                sides: list[ast.expr] = [target, ast.BinOp(target, operator, change)]
            case ast.Assign(targets, value):
                sides = [*targets, value]
        yield depth, statement.lineno, _tag("mo", "←").join(_math(x, symbols) for x in sides)


def _math(node: ast.expr, symbols: dict[str, str], least: int = 0) -> str:
    """In brackets, unless it binds at least this tightly."""
    level = binding(node)

    def part(inner: ast.expr, least: int = 0) -> str:
        return _math(inner, symbols, least)

    match node:
        case ast.Constant(int() | float() as number):
            row = [_tag("mn", repr(+number))]
        case ast.Name(name):
            row = [_symbol(symbols.get(name, name))]
        case ast.BinOp(a, ast.Div(), b):
            row, level = [_tag("mfrac", part(a), part(b))], level + 1
        case ast.BinOp(a, ast.Pow(), b):
            row = [_tag("msup", part(a, level + 1), part(b))]
        case ast.BinOp(a, operator, b) | ast.Compare(a, [operator], [b]):
            sign = _tag("mo", escape(SIGNS[type(operator)]))
            row = [part(a, level + isinstance(operator, ast.cmpop)), sign, part(b, level + 1)]
        case ast.UnaryOp(ast.Not(), a):
            row = [_words("not "), part(a, level)]
        case ast.UnaryOp(unary, a):
            row = [_tag("mo", SIGNS[type(unary)]), part(a, level + 1)]
        case ast.BoolOp(joiner, terms):
            between = _words(" and " if isinstance(joiner, ast.And) else " or ")
            row = [between.join(part(term, level + 1) for term in terms)]
        case ast.IfExp(test, yes, no):
            row = [part(yes, 1), _words(" if "), part(test, 1), _words(", otherwise "), part(no)]
        case ast.Subscript(whole, ast.Name(letter)):
            row = [_tag("msub", part(whole, level), _tag("mtext", letter))]
        case ast.Call(ast.Name("abs"), [a]):
            row = [_brackets(part(a), pair="||")]
        case ast.Call(ast.Name(name), arguments):
            row = [_tag("mi", name), _brackets(_tag("mo", ",").join(map(part, arguments)))]
    return _tag("mrow", *row) if level >= least else _brackets(*row)
