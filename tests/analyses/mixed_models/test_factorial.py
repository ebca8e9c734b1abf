import json
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.regression.mixed_linear_model import MixedLM
from statsmodels.stats.anova import AnovaRM

from flexfit.analyses.mixed_models.factorial import fit_factorial, tukey_p
from flexfit.analyses.mixed_models.reml import NotEstimable

REFERENCE = Path(__file__).parent / "reference"
R = json.loads((REFERENCE / "lmertest.json").read_text())["cases"]
DATA = pd.read_csv(REFERENCE / "simulated.csv", index_col="participant")
FIRST = DATA[DATA.condition == "c1"]
PHASES = pd.read_csv(REFERENCE / "simulated_phases.csv", index_col="participant")
CASES = {
    "site": (FIRST, "y", [], True),
    "zero_site_variance": (FIRST, "flat", [], True),
    "no_site": (FIRST, "y", [], False),
    "confounds": (FIRST, "y", ["iq", "hand"], True),
    "participant": (DATA, "y", [], False),
    "site_and_participant": (DATA, "y", ["iq"], True),
    "zero_site_and_participant": (DATA, "flat", [], True),
    "two_repeated_factors": (PHASES, "y", [], True),
}


def fit(rows, measure="y", confounds=(), site=True):
    factors = [rows[name] for name in ("diagnosis", "age", "condition", "phase") if name in rows]
    return fit_factorial(
        rows[measure], factors, [rows[c] for c in confounds], rows.site if site else None
    )


def beside_r(case):
    """Each quantity's name, our values and R's."""
    model, expected = fit(*CASES[case]), R[case]
    variances = {name.replace(" x ", " × "): v for name, v in expected["variances"].items()}
    assert model.fit.variances.keys() == variances.keys()
    for name, variance in variances.items():
        yield "sd", model.fit.variances[name] ** 0.5, round(variance**0.5, 7)
    terms = [term.replace(":", " × ") for term in expected["tests"]["term"]]
    tests = model.tests().set_index("term")
    assert sorted(tests.index) == sorted(terms)
    for column in ["F", "df_effect", "df_error", "p"]:
        yield column, tests.loc[terms, column], expected["tests"][column]
    means = model.means().query("term == 'age'")
    for ours, theirs in {"mean": "emmean", "se": "SE", "df": "df", "ci_low": "lower.CL"}.items():
        yield ours, means[ours], expected["means"][theirs]
    comparisons = model.comparisons()
    comparisons = comparisons[~comparisons.within.str.startswith(("condition", "phase"))]
    columns = {"difference": "estimate", "se": "SE", "df": "df", "p_tukey": "p.value", "d": "d"}
    for factor, values in expected["comparisons"].items():
        for ours, theirs in columns.items():
            yield ours, comparisons.loc[comparisons.factor == factor, ours], values[theirs]


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_lmertest_and_emmeans(case):
    for name, ours, theirs in beside_r(case):
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("case", ["zero_site_variance", "zero_site_and_participant"])
def test_a_site_variance_on_the_boundary_is_exactly_zero(case):
    assert R[case]["variances"]["site"] < 1e-12
    assert fit(*CASES[case]).fit.variances["site"] == 0


def test_variances_agree_with_statsmodels():
    cells = pd.get_dummies(FIRST.diagnosis + FIRST.age, dtype=float)
    theirs = MixedLM(FIRST.y, cells, FIRST.site).fit()
    ours = fit(FIRST).fit.variances
    assert_allclose(list(ours.values()), [theirs.cov_re.iloc[0, 0], theirs.scale], rtol=1e-3)


@pytest.mark.parametrize("spread", [1, 30, 1000])
def test_two_repeated_measures_give_the_paired_t_test(spread):
    rng = np.random.default_rng(spread)
    y = rng.normal(size=(2, 40)) + 2 * spread * rng.normal(size=40)
    values = pd.Series(y.ravel(), index=np.tile(np.arange(40), 2))
    test = fit_factorial(values, [pd.Series(np.repeat(["a", "b"], 40))]).tests().iloc[0]
    paired = stats.ttest_rel(*y)
    assert_allclose([test.F, test.df_error], [paired.statistic**2, 39], rtol=1e-4)


@pytest.mark.parametrize("names", ["ab", "abc"])
def test_crossed_repeated_factors_give_the_repeated_measures_anova(names):
    rng, shape = np.random.default_rng(0), (40, 3, 2, 2)[: len(names) + 1]
    sizes = product([40], *([1, n] for n in shape[1:]))
    y = sum(rng.normal(size=size) for size in sizes)
    index = pd.MultiIndex.from_product(map(range, shape), names=["person", *names])
    rows = pd.DataFrame({"y": y.ravel()}, index).reset_index()
    factors = [rows[name].astype(str) for name in names]
    ours = fit_factorial(rows.y.set_axis(rows.person), factors).tests()
    theirs = AnovaRM(rows, "y", "person", list(names)).fit().anova_table
    assert_allclose(ours[["F", "df_error"]], theirs[["F Value", "Den DF"]], rtol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_row_order_and_units_change_no_test(seed):
    scale = 10.0 ** np.random.default_rng(seed).integers(-8, 8)
    other = DATA.sample(frac=1, random_state=seed).assign(y=lambda d: scale * (d.y + 1000))
    columns = ["F", "df_error"]
    assert_allclose(fit(other).tests()[columns], fit(DATA).tests()[columns], rtol=1e-4)


@pytest.mark.parametrize("site", ["one", FIRST.age, FIRST.index])
def test_a_site_variance_that_the_design_cannot_identify_is_left_out(site):
    model = fit(FIRST.assign(site=site))
    assert list(model.fit.variances) == ["residual"]
    assert_allclose(model.tests().F, R["no_site"]["tests"]["F"])


@pytest.mark.parametrize(
    ("rows", "confounds", "message"),
    [
        (FIRST.assign(y=0.7), [], "does not vary within the cells"),
        (DATA.assign(y=DATA.iq), [], "does not vary within people"),
        (FIRST.assign(y=FIRST.site.str[1].astype(int)), [], "does not vary within sites"),
        (FIRST.query("age != 'teen' or diagnosis != 'case'"), [], "cell case/teen"),
        (FIRST, ["age"], "cannot be told apart"),
        (FIRST.assign(iq=100), ["iq"], "iq is the same for everyone"),
    ],
)
def test_says_why_a_model_cannot_be_fitted(rows, confounds, message):
    with pytest.raises(NotEstimable, match=message):
        fit(rows, confounds=confounds)


def test_tukey_p_keeps_falling_in_the_far_tail():
    p = [tukey_p(t, 3, 500) for t in np.arange(1, 13, 0.5)]
    assert (np.diff(p) < 0).all()
    assert 0 < p[-1] < 1e-29


def test_a_large_cohort_needs_little_memory_and_gives_back_its_variances():
    rng, n = np.random.default_rng(0), 5720
    person = np.tile(np.arange(n), 2)
    site, group = rng.integers(6, size=(2, n))[:, person]
    y = pd.Series(0.3 * site + rng.normal(0, 2, n)[person] + rng.normal(size=2 * n), index=person)
    factors = [pd.Series(group).astype(str), pd.Series(np.repeat(["a", "b"], n))]
    tracemalloc.start()
    model = fit_factorial(y, factors, site=pd.Series(site))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # a people × people matrix alone takes 260 MB
    assert model.fit.variances["participant"] == pytest.approx(4, rel=0.06)
    assert model.fit.variances["residual"] == pytest.approx(1, rel=0.06)
