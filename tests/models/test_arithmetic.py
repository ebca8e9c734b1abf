"""The accuracy that stan/arithmetic.stan claims, with the kernels' own compiler flags."""

import numpy as np
import pytest
from scipy.special import erfcx, expit

from flexfit.models.compiler import library
from flexfit.models.likelihood import native

FUNCTIONS = ["small_exp", "quick_exp", "quick_sigmoid", "normal_tail"]
LOOPS = [
    f"if (which == {n}) for (i in 1:rows(x)) y[i] = {name}(x[i]);"
    for n, name in enumerate(FUNCTIONS)
]
SOURCE = f"""functions {{
  #include arithmetic.stan
  vector likelihood(data vector x, data vector unused, int which) {{
    vector[rows(x)] y;
    {" ".join(LOOPS)}
    return y;
  }}
}}"""


def evaluate(name, x):
    return native(library(SOURCE), "likelihood")(x, x, FUNCTIONS.index(name), len(x))


@pytest.mark.parametrize(
    ("name", "exact", "span", "relative", "absolute"),
    [
        ("small_exp", np.exp, (-60, 0), 0, 1e-11),
        ("small_exp", np.exp, (-1e300, 0), 0, 1e-11),
        ("quick_exp", np.exp, (-700, 700), 1e-9, 0),
        ("quick_exp", np.exp, (-100, 100), 1e-12, 0),
        ("quick_sigmoid", expit, (-100, 100), 1e-12, 0),
        ("normal_tail", lambda x: erfcx(x / np.sqrt(2)) / 2, (0, 9), 0, 1e-12),
    ],
)
def test_accuracy(name, exact, span, relative, absolute):
    x = np.linspace(*span, 200_001)
    np.testing.assert_allclose(evaluate(name, x), exact(x), rtol=relative, atol=absolute)


def test_exp_is_constant_beyond_its_span():
    ends = evaluate("quick_exp", np.array([[-700, -701, -np.inf], [700, 701, np.inf]]).ravel())
    assert len(set(ends[:3])) == len(set(ends[3:])) == 1
