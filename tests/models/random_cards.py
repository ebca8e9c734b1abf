"""Seeded cards of random equations, whose state stays bounded."""

import random

import yaml

TESTS = ["{} > 0.137", "{} <= -0.271", "t < 9", "option == B or not {} < 0.419"]
FORMS = ["({} + {})", "({} - {})", "{} * {}", "{} / (2 + tanh({}))", "-{}", "sigmoid({})"]
FORMS += ["exp(-abs({}))", "log(1 + ({}) ** 2)", "sqrt(1 + ({}) ** 2)", "sigmoid({}) ** (1 + a)"]
FORMS += ["max({}, 0.173)", "min({}, 0.311, {} + 0.057)", "sum({}) / 8", "({})[B]", "max({})"]
FORMS += [f"({{}} if {test} else {{}})" for test in TESTS]


def random_card(seed):
    rng = random.Random(seed)

    def fill(form, names, depth):
        return form.format(*(expression(names, depth) for _ in range(form.count("{}"))))

    def expression(names, depth=3):
        return fill(rng.choice(FORMS), names, depth - 1) if depth else rng.choice(names)

    start = ["a", "b", "c", "0.3", "option / 8"]
    before = [*start, "V", "V", "W", "s", "1 / t", "offer"]
    after = [*before, "x", "outcome", "chosen", "paid", "chance", "tanh(value)"]
    branch = rng.choice(["chosen", "paid", "outcome > 0"])
    card = {
        "label": f"Random {seed}",
        "title": "random equations",
        "parameters": {n: {"symbol": n, "meaning": n, "range": [0, 1]} for n in "abc"},
        "inputs": ["offer"],
        "state": {"V": expression(start, 1), "W": 0},
        "shared": {"s": rng.choice("abc")},
        "predict": f"x = tanh({expression(before)})",
        "value": f"V + c * W + s * x * option + {expression(before, 2)}",
        "update": "\n".join(
            [
                f"y = tanh({expression(after)})",
                f"if {branch}:",
                f"    V += a / 2 * (tanh({expression(after)}) - V)",
                f"elif {fill(rng.choice(TESTS), after, 1)}:",
                f"    W += b / 2 * (tanh({expression(after)}) - W)",
                "else:",
                "    W = (W + b * y) / 2",
                f"s = (s + sigmoid(sum(chosen * y * {expression(after, 2)}))) / 2",
            ]
        ),
    }
    return yaml.safe_dump(card)
