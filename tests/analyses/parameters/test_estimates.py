import made_up
import numpy as np
import pytest
from designs import BY_BLOCK, crossed_series, invented_fit

from flexfit.analyses.parameters.estimates import estimate_tables
from flexfit.config.models import Sampling
from flexfit.inference.sampler import fit_hierarchy


def test_a_parameter_has_a_row_for_each_of_its_own_levels():
    h = made_up.hierarchy(BY_BLOCK, crossed_series())
    fit = invented_fit(h, mu=np.linspace(-1, 1, h.n_effects), partial=np.arctanh(0.6))
    tables = estimate_tables(fit)
    group = tables.group_parameters.query("parameter != 'eta_difference'")
    assert list(zip(group["parameter"], group["condition"], strict=True)) == h.effect_labels
    assert len(tables.participant_parameters.query("parameter == 'beta'")) == h.n_people
    repeated = tables.by_condition().query("participant == 'p0' and parameter == 'eta_pun'")
    assert sorted(repeated["condition"]) == h.series.conditions
    pairs = tables.reliability.set_index(["parameter", "condition", "other_condition"])["mean"]
    assert len(pairs) == 8 and pairs["eta_pun", "gain", "loss"] == pytest.approx(0.6, abs=0.01)


def test_flags_name_an_unidentified_parameter_and_a_pile_up():
    trials = made_up.learners(8, beta={"mean": 4.5, "sd": 0.2})
    narrow = {
        "name": "cu",
        "parameters": {"beta": {"range": [0, 0.8]}, "alpha": {"range": [-0.001, 0.001]}},
    }
    fit = fit_hierarchy(made_up.hierarchy(narrow, trials), Sampling(draws=300, max_rounds=1), 1)
    flags = estimate_tables(fit).parameter_flags
    assert {("beta", "piled up at a bound"), ("alpha", "prior dominates")} <= set(
        zip(flags["parameter"], flags["flag"], strict=True)
    )
    assert not ((flags["parameter"] == "eta") & (flags["flag"] == "prior dominates")).any()
