import numpy as np
import pandas as pd
import pytest

from flexfit.config.models import Covariate
from flexfit.data.covariates import standardise
from flexfit.errors import FlexfitError


@pytest.fixture
def terms(load, play):
    def terms(values, **settings):
        trials = play(len(values), trials=40)
        people = pd.DataFrame({"participant": trials["participant"].unique(), "x": values})
        return standardise(load(trials, people), [Covariate(column="x", **settings)])

    return terms


@pytest.mark.parametrize("codes", [[1, 2, 3], [0, 1, 2], [101, 205, 310], list(range(1, 9))])
def test_a_few_whole_numbers_must_say_what_they_are(terms, codes):
    with pytest.raises(FlexfitError, match="column: x, categorical: true"):
        terms(codes * 3)
    assert terms(codes * 3, categorical=True).shape[1] == len(codes) - 1
    assert terms(codes * 3, categorical=False)["x"].std() == pytest.approx(1)
    assert terms(codes * 3, centre=0, scale=1)["x"].tolist() == codes * 3


def test_slopes_of_categories_are_differences_from_the_first(terms):
    sites = ["Oslo", "Bern", "Rome", "Rome", "Bern", "Rome"]
    design = terms(sites)
    assert list(design) == ["x (Oslo vs Bern)", "x (Rome vs Bern)"]
    truth = pd.Series(sites).map({"Bern": 1, "Oslo": 3, "Rome": 0})
    fitted = np.linalg.lstsq(np.c_[np.ones(6), design], truth.to_numpy(float))[0]
    assert fitted == pytest.approx([truth.mean(), 2, -1])


@pytest.mark.parametrize("form", ["{} 200,5", "{},200.5", "{}'200.5"])
def test_amounts_with_thousands_marks_are_no_categories(terms, form):
    thousands = [31, 18, 52, 44, 27]
    found = terms([form.format(each) for each in thousands], centre=0, scale=1)
    assert found["x"].tolist() == [1000 * each + 200.5 for each in thousands]


def test_a_missing_category_takes_the_groups_shares(terms):
    assert terms(["f", "m", "m", "m", None]).iloc[:, 0].tolist() == [-0.75, 0.25, 0.25, 0.25, 0]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([20, "ten", 31], "holds 'ten'"),
        (["f", "F", "m"], "Spell them alike"),
        (["f", "f", "f"], "does not vary"),
        (list("abcdefghijklm"), "13 categories"),
    ],
)
def test_refusals(terms, values, message):
    with pytest.raises(FlexfitError, match=message):
        terms(values)
