"""Finds the mistakes in a card that reading its equations does not, before anything compiles."""

from itertools import product
from typing import Any

import numpy as np

from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.models import graph
from flexfit.models.cards import Model
from flexfit.models.equations import Entry
from flexfit.models.play import replay

TRIALS, RANDOM_SETS = 60, 64
EDGE = 1e-6  # of a range; its very ends are never reached


def try_model(model: Model) -> None:
    learner, values = model.learner, _parameter_sets(model)
    read = learner.reads(learner.chances)
    for name in (name for name in model.parameters if graph.symbol(name) not in read):
        raise FlexfitError(
            f"{Entry(model.file, ('parameters', name)).place()}: the parameter {name!r} has no "
            "effect on any choice. Use it in the equations, or remove it."
        )
    for name in model.derived:
        (found,) = graph.on_arrays([model.formula(name)])(
            dict(zip(model.parameters, values.T, strict=True))
        )
        if len(cases := np.flatnonzero(~np.isfinite(found))):
            place = model.entry("derived", name, "formula").place()
            raise _not_finite(model, f"{place}: {name!r}", values[cases[0]])

    # A branch that is not taken may be anything, so only what is kept counts.
    state = [node for node in read if node in learner.start]
    kept = [*(learner.start[n] for n in state), *learner.logits, *learner.chances]
    kept += [learner.updated[node] for node in state]
    watched = [*kept, *graph.in_order(kept)]
    series = _trials(model)
    sets = np.tile(values, (len(series.length), 1, 1))
    for number, (_, _, now) in enumerate(replay(model, series, sets, watched), 1):
        if len(broken := np.argwhere(~np.isfinite(np.array(now[: len(kept)])))):
            result, run, one = broken[0]
            numbers = {term: x[run, one] for term, x in zip(watched, now, strict=True)}
            name, entry, line = _origin(model, kept[result], numbers)
            raise _not_finite(
                model, f"{entry.place(line)}: on trial {number}, {name!r}", values[one]
            )


def _origin(
    model: Model, term: graph.Term, numbers: dict[graph.Term, Any]
) -> tuple[str, Entry, int]:
    """The earliest named step on the way to a term that is not finite."""
    origin = "value", model.entry("value"), 1
    while True:
        origin = model.learner.lines.get(term, origin)
        operands = term.operands if isinstance(term, graph.Node) else ()
        if len(operands) == 3:  # a selection, and so only the branch that was taken
            operands = (operands[1 if numbers[operands[0]] else 2],)
        if not (broken := [x for x in operands if not np.isfinite(numbers.get(x, x))]):
            return origin
        term = broken[0]


def _not_finite(model: Model, what: str, values: np.ndarray) -> FlexfitError:
    given = ", ".join(map("{} = {:.6g}".format, model.parameters, values, strict=True))
    return FlexfitError(
        f"{what} is not a finite number when {given}. Look for a division by zero, or the log "
        "or root of a negative number, or narrow a range."
    )


def _parameter_sets(model: Model) -> np.ndarray:
    """Corners of the ranges, and random points within them."""
    ranges = [p.range if p.fixed is None else (p.fixed,) * 2 for p in model.parameters.values()]
    low, high = np.transpose(ranges)
    rng = np.random.default_rng(0)
    corners = rng.choice([EDGE, 1 - EDGE], (RANDOM_SETS, len(low)))
    return low + (high - low) * np.vstack([rng.random((RANDOM_SETS, len(low))), corners])


def _trials(model: Model) -> Trials:
    """Series of random choices or of one, with random feedback, only wins or only losses."""
    rng, options = np.random.default_rng(0), model.options
    kinds = list(product([range(1, options + 1), [1], [options]], [[-1, 1], [1], [-1]]))
    choice, outcome = (np.concatenate([rng.choice(k[i], TRIALS) for k in kinds]) for i in (0, 1))
    inputs = {name: rng.uniform(0.1, 1, (len(choice), options)) for name in model.needs}
    inputs["paid"] = np.eye(options)[rng.integers(options, size=len(choice))]
    first = np.zeros(len(kinds), dtype=int)
    return Trials([""], [""], first, first, first + TRIALS, choice, outcome, inputs)
