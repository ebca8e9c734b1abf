import pytest

from flexfit.analyses.behaviour.tables import chance_tests


@pytest.mark.parametrize("chance", [1 / 2, 1 / 3])
def test_accuracy_against_chance(repeated, chance):
    table = chance_tests(chance, repeated.behaviour, repeated.phases)
    assert len(table) == 4 * 3 * 3
    cell = "group == 'case/old' and condition == 'own' and phase == 'reversal'"
    values = repeated.phases.query(cell).accuracy
    assert table.query(cell).t.item() == pytest.approx((values.mean() - chance) / values.sem())


def test_no_chance_test_without_accuracy_or_spread(study):
    assert chance_tests(0.5, study.behaviour.drop(columns="accuracy")).empty
    assert chance_tests(0.5, study.behaviour.assign(accuracy=0.7)).p.isna().all()
