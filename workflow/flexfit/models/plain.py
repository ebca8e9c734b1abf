"""Translates a card, line by line, into an ordinary Stan program. stan/plain.stan.jinja frames it.

It reads the card's syntax and never its graph, so Stan's derivatives of it check the kernel's.
"""

import ast
import re
import unicodedata
from functools import reduce

from jinja2 import Environment, StrictUndefined

from flexfit.locations import bundled
from flexfit.models.cards import Model
from flexfit.models.equations import BUILT_IN, REDUCTIONS, Entry, binding, comments, names_in

# Stan's own words, and the names that the frame uses.
TAKEN = """
    array auto break cholesky_factor_corr cholesky_factor_cov complex complex_matrix
    complex_row_vector complex_vector continue corr_matrix cov_matrix data export extern false
    fatal_error functions generated int jacobian lower matrix model multiplier offset ordered
    parameters positive_ordered print profile quantities real reject repeat row_vector simplex
    static struct target then transformed true tuple typedef unit_vector until upper var vector void
    K bias choices ends guess_share i k log_likelihood mu n_participants n_series
    n_trials odds outcomes participant s sigma total trial utility z
"""
SIGNS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"},
    **{ast.UAdd: "+", ast.USub: "-", ast.And: "&&", ast.Or: "||"},
    **{ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!="},
}
ATOM = binding(ast.Name("x"))


def plain_program(model: Model) -> str:
    first = _Translator(model, set())
    first.sections()  # finds which temporaries ever hold a value for each option
    translator = _Translator(model, first.vectors)
    sections = translator.sections()
    environment = Environment(
        undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "name": translator.name,
        "number": lambda x: f"{x:.15g}" if abs(x) < 1e9 else f"{x:.15e}",
        "words": lambda text: " ".join(text.split()),
    }
    given_paid = model.options > 2 and "paid" in translator.read
    return environment.from_string(bundled("stan/plain.stan.jinja").read_text()).render(
        {key: "\n".join(lines) for key, lines in sections.items()},
        model=model,
        read=translator.read,
        inputs=[*(name for card in model.cards for name in card.inputs), *["paid"] * given_paid],
    )


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _for_each_option(lines: list[str]) -> list[str]:
    if len(lines) == 1:
        return [f"for (k in 1:K) {lines[0]}"]
    return ["for (k in 1:K) {", *_indented(lines), "}"]


def _targets(statement: ast.stmt) -> set[str]:
    named = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in named if isinstance(node.ctx, ast.Store)}


class _Translator:
    def __init__(self, model: Model, vectors: set[str]) -> None:
        self.model = model
        self.read: set[str] = set()
        self._defined = {*BUILT_IN, *model.parameters}
        # The names that differ by option on this line, and those that do on any.
        self._differing = {"chosen", "paid", "option", "value", "chance"}
        for card in model.cards:
            self._differing |= {*card.inputs, *card.state}
            self._defined |= set(card.inputs)
        self.vectors = vectors | self._differing
        self._names = {name: name for name in BUILT_IN}
        self._temporaries: list[str] = []
        self._comments: dict[int, str] = {}
        self._changing: set[str] | None = None  # what the open loop over options sets
        self._above: list[str] = []  # lines that must come before this statement

    def name(self, name: str) -> str:
        """The card's name, changed only as far as Stan needs."""
        if name not in self._names:
            letters = (c if c.isascii() else unicodedata.name(c, "x").split()[-1] for c in name)
            own = re.sub(r"\W", "", "".join(letters)).strip("_")
            own = own if name.isascii() else own.lower()
            own = own if own[:1].isalpha() else f"x{own}"
            taken = {*TAKEN.split(), *self._names.values()}
            forms = (f"{own}_{n}" if n else own for n in range(len(taken) + 1))
            self._names[name] = next(form for form in forms if form not in taken)
        return self._names[name]

    def sections(self) -> dict[str, list[str]]:
        model, start, predict, chance, update = self.model, [], [], [], []
        for name in model.parameters:
            self.name(name)
        for card in model.cards:
            for kind in ("state", "shared"):
                for name in getattr(card, kind):
                    start += self._declare(name, card.entry(kind, name), kind == "state")
        self._defined |= {name for card in model.cards for name in card.state | card.shared}
        for card in model.cards:
            predict += self._entry(card.entry("predict"))
            if card.bias != "0":
                predict += self._set("bias[k] +=", card.entry("bias"))
        predict += self._declare("value", model.entry("value"), True)
        for card in (card for card in model.cards if card.chance):
            chance += self._set("odds[k] =", card.entry("chance"))
            chance += ["chance = odds / sum(odds);"]
        for card in model.cards:
            update += self._entry(card.entry("update"))
        declared = ["vector[K] bias = zeros_vector(K);"] * any(c.bias != "0" for c in model.cards)
        for name in self._temporaries:
            declared.append(f"{'vector[K]' if name in self.vectors else 'real'} {self.name(name)};")
        return {"start": start, "predict": declared + predict, "chance": chance, "update": update}

    def _declare(self, name: str, entry: Entry, per_option: bool) -> list[str]:
        own, node, self._above = self.name(name), entry.expression(), []
        if per_option and isinstance(node, ast.Name) and node.id in self.vectors - {"option"}:
            return [f"vector[K] {own} = {self._vector(node)};"]
        if per_option and self._differs(node):
            return [f"vector[K] {own};", *self._set(f"{own}[k] =", entry)]
        text = self._text(node)
        form = (
            f"vector[K] {own} = rep_vector({text}, K);" if per_option else f"real {own} = {text};"
        )
        return [*self._above, form]

    def _set(self, target: str, entry: Entry) -> list[str]:
        self._above, self._changing = [], set()
        line = f"{target} {self._text(entry.expression())};"
        self._changing = None
        return [*self._above, *_for_each_option([line])]

    def _entry(self, entry: Entry) -> list[str]:
        self._comments = comments(entry)
        return self._block(entry.statements()) + [f"// {c}" for c in self._comments.values()]

    def _block(self, statements: list[ast.stmt]) -> list[str]:
        lines = []
        for statement in statements:
            earlier = [number for number in self._comments if number < statement.lineno]
            lines += [f"// {self._comments.pop(number)}" for number in earlier]
            if self._changing is not None:
                lines += self._statement(statement)
                continue
            outer, self._above = self._above, []
            if isinstance(statement, ast.If):
                looped = differs = self._differs(statement.test)
            else:
                differs = self._differs(statement)
                looped = differs or _targets(statement) <= self.vectors
            self._changing = _targets(statement) if looped else None
            own = self._statement(statement)
            lines += [*self._above, *(_for_each_option(own) if looped else own)]
            if differs:
                self._differing |= _targets(statement)
                self.vectors |= _targets(statement)
            self._above, self._changing = outer, None
        return lines

    def _statement(self, statement: ast.stmt) -> list[str]:
        comment = self._comments.pop(statement.lineno, "")
        comment = f"  // {comment}" if comment else ""
        match statement:
            case ast.If(test, body, orelse):
                opening, before = f"if ({self._test(test)}) {{{comment}", set(self._differing)
                yes = _indented(self._block(body))
                after, self._differing = self._differing, before
                no = ["} else {", *_indented(self._block(orelse))] if orelse else []
                self._differing |= after
                return [opening, *yes, *no, "}"]
            case ast.AugAssign(ast.Name(name) as target, ast.Pow(), value):
                change = f"= {self._text(ast.BinOp(target, ast.Pow(), value))}"
            case ast.AugAssign(ast.Name(name), operator, value):
                change = f"{SIGNS[type(operator)]}= {self._text(value)}"
            case ast.Assign([ast.Name(name)], value):
                change = f"= {self._text(value)}"
                if not self._differs(value):
                    self._differing.discard(name)
        self._temporaries += [name] * (name not in self._defined)
        self._defined.add(name)
        return [f"{self._variable(name)} {change};{comment}"]

    def _differs(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name):
                return name in self._differing
            case ast.Assign(value=value):
                return self._differs(value)
            case ast.Subscript():
                return False
            case ast.Call(ast.Name(name), arguments):
                across = name in REDUCTIONS and len(arguments) == 1
                return not across and any(map(self._differs, arguments))
        return any(map(self._differs, ast.iter_child_nodes(node)))

    def _variable(self, name: str) -> str:
        if name not in self._defined:
            return {"A": "1", "B": "2", "K": "K"}[name]
        if name == "option":
            return "k"
        index = "[1]" if self._changing is None else "[k]"  # outside a loop, all are the same
        return self.name(name) + index * (name in self.vectors)

    def _vector(self, node: ast.expr) -> str:
        """Every option's value of an expression, as it was before this statement."""
        self.read.update(names_in(node))
        changing = self._changing
        if isinstance(node, ast.Name) and node.id in self.vectors - {"option", *(changing or ())}:
            return self.name(node.id)
        self._changing = changing or set()
        text, self._changing = self._text(node), changing
        own = self.name("terms" + " " * len(self._names))  # no card can write such a name
        self._above += [f"vector[K] {own};", *_for_each_option([f"{own}[k] = {text};"])]
        return own

    def _test(self, node: ast.expr, least: int = 0) -> str:
        """Stan tests only whole numbers."""
        is_flag = isinstance(node, ast.Name) and node.id == "chosen"
        if is_flag or isinstance(getattr(node, "op", node), ast.Compare | ast.boolop | ast.Not):
            return self._text(node, least)
        return self._text(ast.Compare(node, [ast.NotEq()], [ast.Constant(0)]), least)

    def _may_be_whole(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant(number):
                return isinstance(number, int)
            case ast.Name(name):
                return name in ("chosen", "option") or name not in self._defined
            case ast.BinOp(a, operator, b):
                exact = not isinstance(operator, ast.Div | ast.Pow)
                return exact and self._may_be_whole(a) and self._may_be_whole(b)
            case ast.UnaryOp(ast.USub() | ast.UAdd(), a) | ast.Subscript(a):
                return self._may_be_whole(a)
            case ast.Call(ast.Name(name), arguments):
                return name in ("abs", *REDUCTIONS) and all(map(self._may_be_whole, arguments))
        return True

    def _text(self, node: ast.expr, least: int = 0) -> str:
        """In brackets, unless it binds at least this tightly."""
        level = binding(node)
        match node:
            case ast.Constant(int() | float() as number):
                text = repr(+number if number < 2**15 else float(number))
            case ast.Name(name):
                self.read.add(name)
                text = self._variable(name)
            case ast.BinOp(a, ast.Div(), b) if self._may_be_whole(a) and self._may_be_whole(b):
                text = f"1.0 * {self._text(a, level + 1)} / {self._text(b, level + 1)}"
            case ast.BinOp(a, operator, b) | ast.Compare(a, [operator], [b]):
                left = self._text(a, level + isinstance(operator, ast.Pow | ast.cmpop))
                text = f"{left} {SIGNS[type(operator)]} {self._text(b, level + 1)}"
            case ast.UnaryOp(ast.Not(), a):
                text = f"!{self._test(a, ATOM)}"
            case ast.UnaryOp(sign, a):
                text = SIGNS[type(sign)] + self._text(a, ATOM)
            case ast.BoolOp(joiner, terms):
                text = f" {SIGNS[type(joiner)]} ".join(self._test(x, level + 1) for x in terms)
            case ast.IfExp(test, yes, no):
                text = f"{self._test(test, 1)} ? {self._text(yes, 1)} : {self._text(no, 1)}"
            case ast.Subscript(whole, ast.Name(letter)):
                text = f"{self._vector(whole)}[{'AB'.index(letter) + 1}]"
            case ast.Call(ast.Name(name), [whole]) if name in REDUCTIONS:
                text = f"{name}({self._vector(whole)})"
            case ast.Call(ast.Name("sum"), terms):
                text = f"({' + '.join(self._text(term, ATOM) for term in terms)})"
            case ast.Call(ast.Name(name), [a]):
                text = f"{'inv_logit' if name == 'sigmoid' else name}({self._text(a)})"
            case ast.Call(ast.Name(name), terms):
                text = reduce(lambda a, b: f"f{name}({a}, {b})", map(self._text, terms))
        return text if level >= least else f"({text})"
