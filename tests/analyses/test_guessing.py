import made_up
import numpy as np
import pytest
from studies import Study

from flexfit.analyses.calibration import tables as calibration
from flexfit.analyses.power import tables as power
from flexfit.analyses.replicates import Template
from flexfit.config.models import Sampling
from flexfit.config.simulation import Simulation
from flexfit.config.task import TaskDesign
from flexfit.config.validation import Power
from flexfit.inference.cohorts import simulate_cohort
from flexfit.models.cards import load_model

SHORT = Sampling(draws=100, max_rounds=1)
DESIGN = TaskDesign.parse(made_up.TASK, "task")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two keen groups in two conditions. Three people of group b guess in condition y."""
    study = Study(
        tmp_path_factory.mktemp("guessing"),
        groups=("dull", "a", "duller", "b"),
        size=8,
        conditions=["x", "y"],
        models=["rw+guessing"],
        covariates=["iq"],
        sampling={"draws": 200, "max_rounds": 1},
        recovery={"replicates": 1},
    )
    study.people = study.people.query("arm in ['a', 'b']")
    study.config["groups"]["contrast"]["arm"] = ["b", "a"]
    trials = study.trials = study.trials[
        study.trials["participant"].isin(study.people["participant"])
    ].copy()
    study.guessers = list(study.people["participant"][-3:])
    guessed = trials["participant"].isin(study.guessers) & (trials["condition"] == "y")
    trials.loc[guessed, "choice"] = np.random.default_rng(0).integers(1, 3, guessed.sum())
    study.build("prior_checks", "recovery")
    return study


def test_each_run_has_its_chance_of_being_a_guess(study):
    table = study.tables()["guesses"]
    assert len(table) == 32 and "run" in table
    guessed = table["participant"].isin(study.guessers) & (table["condition"] == "y")
    chances = table["chance_of_guess"]
    assert chances[guessed].min() > 0.05 > chances[~guessed].max()
    assert f"Of 32 runs, {(chances > 0.5).sum()} are more" in study.report()


def expected_shares(tables):
    """The mean of Beta(1, 19) after the expected number of guesses in a group's 16 runs."""
    return (1 + tables["guesses"].groupby("group")["chance_of_guess"].sum()) / 36


def test_a_group_has_one_share_and_people_have_none(study):
    tables = study.tables()
    shares = tables["group_parameters"].query("parameter == 'guess_share'").set_index("group")
    assert shares["mean"].to_dict() == pytest.approx(expected_shares(tables).to_dict(), abs=0.008)
    assert len(shares) == 2 and shares["population_sd"].isna().all()
    assert "guess_share" not in set(tables["participant_parameters"]["parameter"])


def test_the_groups_shares_are_contrasted_once(study):
    tables = study.tables()
    (row,) = tables["contrasts"].query("parameter == 'guess_share'").itertuples()
    shares = expected_shares(tables)
    assert row.kind == "groups" and row.mean == pytest.approx(shares["b"] - shares["a"], abs=0.01)
    assert np.isnan(row.effect_size) and not row.adjusted
    assert list(tables["prior_sensitivity"]["parameter"]).count("guess_share") == 1
    assert "barely overlap" not in study.report()


def test_the_share_is_recovered_for_the_group_only(study):
    table = study.tables()["recovery_parameters"].set_index("parameter")
    assert abs(table.loc["guess_share", "population_bias"]) < 0.2
    assert table.loc["guess_share", ["correlation", "recovered"]].isna().all()
    assert table.drop("guess_share")["recovered"].notna().all()


def test_calibration_ranks_the_share_and_power_contrasts_it():
    model, rng = load_model("cu+guessing"), np.random.default_rng(0)
    ranked = calibration.replicate(model, model, Template.planned(DESIGN, 5), SHORT, rng)
    assert "guess_share" in set(ranked.ranks["quantity"])
    settings = Power(model=model.name, population=made_up.LEARNERS, effect={"eta": 0.1})
    populations = power.planned_populations(model, settings, effect=True)
    decided = power.replicate(model, populations, (5, 5), DESIGN, SHORT, rng)
    assert list(decided.decisions["parameter"]) == list(model.quantities)


def test_simulated_guessers_are_at_chance():
    model = {"name": "cu+guessing", "parameters": {"guess_share": {"fixed": 0.4}}}
    group = {"model": model, "size": 200, "parameters": made_up.LEARNERS}
    made = simulate_cohort(Simulation.parse({"task": made_up.TASK, "groups": [group]}, "design"))
    guessed, trials = made["parameters"].set_index("participant")["guessed"], made["trials"]
    correct = trials["choice"] == trials["correct_option"]
    accuracy = correct.groupby(trials["participant"].map(guessed)).mean()
    assert guessed.mean() == pytest.approx(0.4, abs=0.1)
    assert accuracy[1] == pytest.approx(0.5, abs=0.03) and accuracy[0] > 0.65
