from dataclasses import replace

from runs import Run, two_groups

from flexfit.analyses.fitted_models import FittedModels
from flexfit.config.models import ModelChoice
from flexfit.models.cards import load_model


def test_the_opening_counts_people_groups_and_only_real_exclusions():
    run = Run(two_groups(), FittedModels())
    opening = (
        "opening: We fitted the counterfactual update (CU) and Rescorla-Wagner (RW) models to "
        "6 participants in 2 groups"
    )
    assert run.said(FittedModels) == f"{opening}."
    exclusions = run.study.main.cohort.exclusions
    exclusions.loc[0], exclusions.loc[1] = ("s", "asleep"), ("t", "no trials")
    assert run.said(FittedModels) == f"{opening}, after excluding 1."


def test_the_methods_typeset_each_models_equations():
    study = two_groups(("ewa", "rp+stickiness"))
    page = Run(replace(study, analyses={}), FittedModels()).page(FittedModels)
    assert "<mfrac>" in page and "<td>eq. 4</td>" in page
    assert "<msub><mi>η</mi><mtext>rew</mtext></msub>" in page and "<mi>κ</mi>" in page


def test_the_methods_say_what_the_config_fixes_or_ties():
    changes = {"alpha": {"fixed": 0}, "eta_pun": {"same_as": "eta_rew"}, "beta": {"range": [0, 9]}}
    entry = {"name": "rp", "parameters": changes}
    held = FittedModels.constraints(load_model(entry), ModelChoice.model_validate(entry))
    assert held == ["α was fixed at 0", "eta_pun was the same as eta_rew"]
