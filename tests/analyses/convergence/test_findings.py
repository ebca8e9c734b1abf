import pandas as pd
from runs import Run, two_groups

from flexfit.analyses.convergence import Convergence

FITS = pd.DataFrame({"group": ["a", "b"], "model": "cu", "misses": ["R-hat 1.2", ""]}).assign(
    converged=True, score_reliable=True
)


def said(fits, **varied):
    return Run(two_groups(), Convergence(diagnostics=fits, **varied)).said(Convergence)


def test_sound_fits_get_no_caution():
    assert said(FITS) == "opening: Every fit of the main analysis converged."


def test_a_failed_fit_is_cautioned_once():
    (line,) = said(FITS.assign(converged=[False, True], score_reliable=[False, True])).splitlines()
    assert line.startswith("caution: 1 of 2 fits did not converge (cu in a: R-hat 1.2).")


def test_an_unreliable_score_is_cautioned():
    text = said(FITS.assign(score_reliable=[True, False]))
    assert "caution: The leave-one-out score is unreliable for cu in b," in text
    assert "did not converge" not in text


def test_a_variations_failure_is_not_blamed_on_the_main_analysis():
    varied = [FITS.assign(variation="main"), FITS.assign(variation="iq", converged=[False, True])]
    text = said(FITS, variation_diagnostics=pd.concat(varied, ignore_index=True))
    assert "Every fit of the main analysis converged" in text
    assert "1 of 4 fits did not converge (cu in a (iq)" in text
