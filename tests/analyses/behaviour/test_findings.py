import pandas as pd
import pytest
from runs import Run, part_of

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.behaviour.contrasts import contrast_table
from flexfit.analyses.behaviour.figures import measures
from flexfit.analyses.behaviour.tables import chance_tests
from flexfit.analyses.layout import Layout

EVEN = {"case/x": 20, "control/x": 20}


def run_of(made, monkeypatch):
    study = made.whole()
    monkeypatch.setattr(type(study.main), "trials", lambda _: pd.Series({"chance": 0.5}))
    section = part_of(
        Behaviour,
        behaviour=made.behaviour,
        groups=study.main.layout,
        observed_curves=pd.DataFrame({"axis": ["reversal"]}),
        chance_tests=chance_tests(0.5, made.behaviour),
        behaviour_contrasts=contrast_table(study.main),
    )
    return Run(study, section)


def test_the_planted_difference_is_stated_and_the_others_are_bounded(make_study, monkeypatch):
    made = make_study(EVEN)
    accuracy, tally, effect, rest = run_of(made, monkeypatch).said(Behaviour).splitlines()
    assert "an effect holds in 1 of 3 comparisons." in tally
    means = made.behaviour.groupby("group")[["accuracy", "win_stay"]].mean()
    assert f"Mean accuracy is {means['accuracy'].min():.3f} (95% CI" in accuracy
    gap = means["win_stay"].diff().iloc[-1]
    assert effect.startswith(
        f"effect: Win-stay is higher in control/x than in case/x, by {gap:.3f}"
    )
    assert rest.startswith("claim: No other difference holds between groups.")
    assert "in accuracy or" in rest and "in lose-shift." in rest and "win-stay" not in rest


def test_alike_groups_get_no_effect(make_study, monkeypatch):
    text = run_of(
        make_study({"case/x": 20, "case/y": 20}, {"drug": ["on", "off"]}), monkeypatch
    ).said(Behaviour)
    assert "effect:" not in text and "No difference holds between conditions" in text
    assert "Mean accuracy ranges from" in text


def test_one_group_gets_only_its_accuracy(make_study, monkeypatch):
    (line,) = run_of(make_study({"case/x": 9}), monkeypatch).said(Behaviour).splitlines()
    assert "Mean accuracy is" in line and "case" not in line


def test_a_line_joins_each_persons_conditions(make_study, monkeypatch):
    made = make_study({"case/x": 4, "control/x": 5}, {"drug": ["on", "off"]})
    run = run_of(made, monkeypatch)
    axes = measures(run.section(Behaviour), Layout(run.study.main)).axes[0]
    drawn = [line[:, 1] for lines in axes.collections[::2] for line in lines.get_segments()]
    people = made.behaviour.groupby("participant")["accuracy"].agg(tuple)
    assert sorted(map(tuple, drawn)) == sorted(people)


@pytest.mark.parametrize(("first", "by_definition"), [([1, 1], True), ([1, 0.9], False)])
def test_trial_1_counts_as_defined_only_where_all_got_it_right(study, first, by_definition):
    curves = pd.DataFrame({"axis": "trial", "step": [1, 1, 2], "observed": [*first, 0.5]})
    section = part_of(Behaviour, behaviour=study.behaviour, observed_curves=curves)
    assert section.first_is_correct == by_definition
