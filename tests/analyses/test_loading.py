from flexfit.analyses.loading import load_study
from flexfit.config.study import Config


def test_only_people_with_trials_count_as_excluded(tmp_path):
    trials = [f"{p},{c},{o}" for p in "abcd" for c, o in [(1, 1), (2, 0), (1, 0)]]
    (tmp_path / "t.csv").write_text("\n".join(["participant,choice,outcome", *trials]))
    (tmp_path / "p.csv").write_text("\n".join(["participant,age", *(f"{p},9" for p in "abcde")]))
    data = {"trials": str(tmp_path / "t.csv"), "participants": str(tmp_path / "p.csv")}
    config = Config.parse({"data": data | {"exclude": {"a": "asleep", "z": "withdrew"}}}, "config")
    cohort = load_study(config).main.cohort
    assert cohort.n_excluded == 1 and list(cohort.exclusions["participant"]) == ["a", "e"]
