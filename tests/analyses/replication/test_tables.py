import pytest
from runs import Run, part_of
from scipy import stats

from flexfit.analyses.parameters import Parameters
from flexfit.analyses.replication.tables import compute


def run(study):
    estimates = part_of(Parameters, participant_parameters=study.estimates)
    return compute(Run(study.whole(replication_tests=True), estimates))


def test_the_papers_tests_within_each_stratum(study):
    study.estimates["converged"] = study.estimates.group != "case/NA"
    tables = run(study)
    wide = study.estimates.pivot(index=["group", "participant"], columns="parameter", values="mean")
    control, case = wide.loc["control/old"], wide.loc["case/old"]
    tests = tables.replication_tests.set_index(["stratum", "parameter"])
    row = tests.loc["old", "eta_rew"]
    assert row.t == pytest.approx(
        stats.ttest_ind(control.eta_rew, case.eta_rew, equal_var=False)[0]
    )
    assert sum(a > b for a in control.eta_rew for b in case.eta_rew) == row.U
    assert list(tests.converged) == [False] * 3 + [True] * 3
    # With two rates, the interaction is Student's t test on each person's difference.
    terms = tables.replication_feedback_tests.set_index(["stratum", "term"])
    expected = stats.ttest_ind(
        control.eta_rew - control.eta_pun, case.eta_rew - case.eta_pun
    ).statistic
    assert terms.F["old", "feedback type × diagnosis"] == pytest.approx(expected**2, rel=1e-5)
    assert all(
        table.purpose.str.contains("replication only").all() for table in tables.present().values()
    )


def test_conditions_are_tested_on_average_and_apart(repeated):
    tests = run(repeated).replication_tests
    assert set(tests.condition) == {"average", "social", "own", "plain"}
    gain = tests.query("parameter == 'eta_rew' and stratum == 'old'").difference
    assert gain.iloc[0] == pytest.approx(gain.iloc[1:].mean())
