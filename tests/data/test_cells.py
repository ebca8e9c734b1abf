import numpy as np
import pandas as pd
import pytest

from flexfit.data.cells import join_columns, matches, natural_key, to_numbers
from flexfit.errors import FlexfitError


def numbers(*texts):
    return to_numbers(pd.Series(texts, name="rt"), "row {}".format)


def test_numbers_in_either_convention():
    np.testing.assert_equal(numbers("1,250", "0,75", "n/a").to_numpy(), [1.25, 0.75, np.nan])
    assert numbers("−2", "1E-3", "+.5").tolist() == [-2, 0.001, 0.5]
    assert numbers("1,250.5", "12,000", "3.5").tolist() == [1250.5, 12000, 3.5]
    assert numbers("1.250,5", "12.000", "3,5").tolist() == [1250.5, 12000, 3.5]
    assert numbers("1 250,5", "1'000").tolist() == [1250.5, 1000]


@pytest.mark.parametrize("text", ["1,250", "inf", "1_0", "12 years"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(FlexfitError, match=f"row 1, column 'rt' holds '{text}'"):
        numbers("980", text)


def test_codes_match_by_value():
    cells = pd.Series(["1.0", "TRUE", "01", "10", "NaN", ""])
    assert matches(cells, ["1"]).tolist() == [True, True, True, False, False, False]
    assert matches(cells, ["n/a"]).tolist() == [False, False, False, False, True, True]


def test_natural_order():
    assert sorted(["r10", "R2", "r1", "3"], key=natural_key) == ["3", "r1", "R2", "r10"]


def test_labels_that_collide_are_refused():
    with pytest.raises(FlexfitError, match="'a/b/c' for different values"):
        join_columns(pd.DataFrame({"x": ["a/b", "a"], "y": ["c", "b/c"]}), "/")


def test_the_rest_of_the_table_tells_the_decimal_mark():
    table = pd.DataFrame({"age": ["9,5"], "rt": ["1,250"], "income": ["25.000"]})
    assert to_numbers(table["rt"], str, table=table).tolist() == [1.25]
    with pytest.raises(FlexfitError, match="decimals or for thousands"):
        to_numbers(table["income"], str, table=table)
