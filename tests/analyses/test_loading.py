import pytest

from flexfit.analyses.loading import load_study
from flexfit.config.study import Config
from flexfit.errors import FlexfitError


def test_only_people_with_trials_count_as_excluded(tmp_path):
    trials = [f"{p},{c},{o}" for p in "abcd" for c, o in [(1, 1), (2, 0), (1, 0)]]
    (tmp_path / "t.csv").write_text("\n".join(["participant,choice,outcome", *trials]))
    (tmp_path / "p.csv").write_text("\n".join(["participant,age", *(f"{p},9" for p in "abcde")]))
    data = {"trials": str(tmp_path / "t.csv"), "participants": str(tmp_path / "p.csv")}
    config = Config.parse({"data": data | {"exclude": {"a": "asleep", "z": "withdrew"}}}, "config")
    cohort = load_study(config).main.cohort
    assert cohort.n_excluded == 1 and list(cohort.exclusions["participant"]) == ["a", "e"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"models": [{"name": "rw", "parameters": {"alpha": {"fixed": 0.1}}}]}, "alpha"),
        ({"models": ["magnitude"]}, "data.inputs"),
        ({"models": ["rw+side_stickiness"]}, "side"),
        ({"models": ["vkf"]}, "rewarded_option"),
        ({"task": {"trials": 2}}, "a run has 3 trials"),
    ],
)
def test_what_three_options_cannot_serve_is_refused(tmp_path, config, message):
    trials = [f"{p},{c},{o}" for p in "abc" for c, o in [(1, 1), (2, 0), (3, 0)]]
    (tmp_path / "t.csv").write_text("\n".join(["participant,choice,outcome", *trials]))
    data = {"trials": str(tmp_path / "t.csv"), "options": [1, 2, 3]}
    assert all(
        m.options == 3 for m in load_study(Config.parse({"data": data}, "c")).models.values()
    )
    with pytest.raises(FlexfitError, match=message):
        load_study(Config.parse({"data": data} | config, "c"))
