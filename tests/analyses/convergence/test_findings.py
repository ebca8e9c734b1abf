import pandas as pd
from runs import Run, two_groups

from flexfit.analyses.convergence import Convergence

FITS = pd.DataFrame({"group": ["a", "b"], "model": "cu", "misses": ["R-hat 1.2", ""]}).assign(
    converged=True,
    score_reliable=True,
    cause=["Try this.", ""],
    share_at_max_depth=0,
    low_ebfmi=False,
    refits=0,
)


def said(fits, **varied):
    return Run(two_groups(), Convergence(diagnostics=fits, **varied)).said(Convergence)


def test_sound_fits_get_no_caution():
    assert said(FITS) == "opening: Every fit converged."
    assert said(FITS[:1]) == "opening: The fit converged."


def test_a_failed_fit_is_cautioned_with_its_cause():
    count, why = said(
        FITS.assign(converged=[False, True], score_reliable=[False, True])
    ).splitlines()
    assert count.startswith("caution: 1 of 2 fits did not converge.")
    assert why == "caution: Not converged: cu in a (R-hat 1.2). Try this."


def test_stans_own_warnings_are_cautions_and_no_failures():
    opening, deep, low = said(
        FITS.assign(share_at_max_depth=[0.01, 0], low_ebfmi=[False, True])
    ).splitlines()
    assert opening == said(FITS)
    assert "tree depth in cu in a." in deep and "E-BFMI is low in cu in b," in low


def test_an_unreliable_score_is_cautioned():
    text = said(FITS.assign(score_reliable=[True, False], cause=["", "Try that."]))
    assert "caution: The leave-one-out score is unreliable for cu in b," in text
    assert "did not converge" not in text and text.endswith("declared there. Try that.")


def test_a_variations_failure_is_not_blamed_on_the_main_analysis():
    varied = [FITS.assign(variation="main"), FITS.assign(variation="iq", converged=[False, True])]
    text = said(FITS, variation_diagnostics=pd.concat(varied, ignore_index=True))
    assert "Every fit of the main analysis converged" in text
    assert "1 of 4 fits did not converge" in text and "Not converged: cu in a (iq)" in text
