import re

import pytest

import flexfit
from flexfit.analyses.loading import load_study
from flexfit.config.reference import reference
from flexfit.config.section import read_yaml
from flexfit.config.study import Config
from flexfit.errors import FlexfitError
from flexfit.files import slugs
from flexfit.locations import bundled


def test_the_reference_is_current():
    assert bundled("config/README.md").read_text() == reference()


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("crawley2020", "Participants: 572"),
        ("weiss2021", "Participants: 53"),
        ("granato2021", "240 participants"),
    ],
)
def test_the_examples_pass_their_checks(name, summary, monkeypatch):
    monkeypatch.chdir(bundled(""))
    assert (
        summary
        in load_study(
            Config.parse(read_yaml(bundled(f"config/examples/{name}.yaml")), name)
        ).summary
    )


def test_a_described_task_gives_the_recorded_correct_option(monkeypatch):
    monkeypatch.chdir(bundled(""))
    config = read_yaml(bundled("config/examples/crawley2020.yaml"))
    derived = flexfit.load_trials(config)["correct_option"]
    config["data"]["columns"] = {}
    assert derived.equals(flexfit.load_trials(config)["correct_option"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "add a `data` section"),
        (
            {"data": {"trials": "x", "colums": {}}},
            "data: unknown key 'colums'. Did you mean 'columns'",
        ),
        ({"data": {"trials": "x"}, "seed": "one"}, "seed: .*'one'"),
        ({"card_sorting": {"indices": "x"}, "models": ["cu"]}, "does not apply to card_sorting"),
    ],
)
def test_mistakes_name_their_key(config, message):
    with pytest.raises(FlexfitError, match=message):
        Config.parse(config, "config.yaml")


def test_file_names_are_safe_and_distinct():
    names = slugs(["ASD/child", "asd child", "../x", "日本", "中国", "plain"])
    assert len({name.lower() for name in names.values()}) == 6 and names["plain"] == "plain"
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*", name) for name in names.values())


def test_the_python_page_runs(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", bundled("docs/python.md").read_text(), re.S):
        exec(code, names)
    assert names["fit"].attrs["converged"] and names["simulated"]["participant"].nunique() == 20
    assert list(names["ranking"].index) == ["cu", "rw"]
    assert "contrasts" in names["results"].tables


@pytest.mark.parametrize("text", ["data:\n\ttrials: a\n", "data:\n  trials:\xa0a\n  options: b\n"])
def test_invisible_characters_are_named(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text, "utf-8")
    with pytest.raises(FlexfitError, match="tabs or non-breaking spaces"):
        read_yaml(tmp_path / "config.yaml")
