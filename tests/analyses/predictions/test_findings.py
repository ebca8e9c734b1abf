import pandas as pd
import pytest
from runs import Run, headlining, part_of, two_groups

from flexfit.analyses.predictions import Predictions


def said(
    failures=0, groups="ab", above=(True, True), sound=True, twice=False, judged=True, **tables
):
    best = pd.DataFrame({"group": list(groups), "model": "cu", "best": True})
    checks = best.loc[best.index.repeat(12), ["group", "model"]].reset_index(drop=True)
    checks = checks.assign(measure="win_stay", hdi_low=0.4, hdi_high=0.6, converged=sound)
    checks = checks.assign(mean=0.5, sd=0.05, method="free simulation")
    checks["observed"] = 0.5 + 0.3 * (checks.index < failures)
    checks = pd.concat([checks, *[checks.assign(method="one step ahead")] * twice])
    checks = checks.assign(judged=judged).reset_index(drop=True)
    rival = checks.assign(model="rw", observed=0.0)
    section = part_of(
        Predictions,
        predicted_behaviour=pd.concat([checks, rival]),
        predictive_tests=best[:2].assign(above_chance=above, accuracy=[0.6, 0.7], reliable=sound),
        **{name: pd.DataFrame(rows) for name, rows in tables.items()},
    )
    comparison = headlining(**dict.fromkeys(groups, "cu"))
    return Run(two_groups(), comparison, section).said(Predictions)


@pytest.mark.parametrize(
    ("groups", "failures", "told"),
    [("ab", 18, True), ("ab", 2, False), ("ab", 0, False), ("abcdefghijklmnopqrst", 8, True)],
)
def test_many_failed_checks_of_the_best_model_are_reported(groups, failures, told):
    text = said(failures, groups)
    assert f"In {12 * len(groups) - failures} of {12 * len(groups)} predictive checks" in text
    assert ("fails to reproduce some behaviour" in text) == told
    assert ("Chance alone explains" in text) == (failures == 2)
    miss = "it puts win-stay in a at 0.50 (95% HDI 0.40 to 0.60) against an observed 0.80"
    assert text.count(miss) == 3 * told


def test_the_same_miss_by_both_methods_is_no_further_evidence():
    assert "Chance alone explains" in said(3, twice=True)
    assert "fails to reproduce" in said(6, twice=True)


def test_a_model_is_not_blamed_for_feedback_that_had_to_be_guessed():
    text = said(18, judged=False)
    assert "fails to reproduce" not in text and "Only one-step-ahead checks" in text
    assert "Only one-step-ahead checks" not in said(18)


def test_chance_is_judged_in_each_group_and_only_from_sound_fits():
    assert "better than chance in a and b" in said() and "60% to 70%" in said()
    assert "not clearly" not in said()
    mixed = said(above=(True, False))
    assert "participants better than chance in a." in mixed
    assert "not clearly better than chance in b." in mixed
    assert said(18, sound=False) == ""


@pytest.mark.parametrize(
    "change",
    [{}, {"reproduced": True}, {"observed_is_clear": False}, {"converged": False}, {"model": "rw"}],
)
def test_only_a_clear_gap_that_the_headline_model_misses_is_told(change):
    gap = {"contrast": "a − b", "measure": "win_stay", "model": "cu", "reproduced": False}
    gap |= {"observed": 0.2, "mean": 0.0, "sd": 0.05, "hdi_low": -0.1, "hdi_high": 0.1}
    gap |= {"observed_is_clear": True, "converged": True} | change
    text = said(simulated_differences=[gap])
    told = "gap in win-stay (a − b), where it gives 0.00 (95% HDI −0.10 to 0.10) against an"
    assert (told in text, "does not reproduce" in text) == (not change, not change)


def test_guessers_are_counted_where_their_scores_are_reliable():
    assert "For 1 of the 6 participants" in said(participants_at_chance={"reliable": [True, False]})
    assert "guess" not in said(participants_at_chance={"reliable": [False]})
