import os
import re
import shutil

import pytest
import studies
from runs import two_groups

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.loading import load_study
from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.config.study import Config
from flexfit.locations import PACKAGE, bundled
from flexfit.pipeline.manifest import manifest
from flexfit.pipeline.sections import Products, narrowed
from flexfit.pipeline.work import Work

WINS = {
    "__init__.py": """
import pandas as pd
from flexfit.analyses.section import Section

class Wins(Section):
    wins: pd.DataFrame
""",
    "tables.py": """
from flexfit.analyses.wins import Wins

def compute(run):
    trials = run.study.main.cohort.trials
    return Wins(wins=trials["outcome"].gt(0).groupby(trials["group"]).sum().reset_index(name="n"))
""",
    "figures.py": """
from flexfit.report.style import panels

def draw(section, run):
    figure, (axes,) = panels(1)
    axes.bar(section.wins["group"], section.wins["n"])
    yield "wins", figure
""",
    "findings.py": """
from flexfit.report.chapter import Finding

def findings(section, run):
    yield Finding(f"People won {section.wins['n'].sum()} times.")
""",
    "results.html": """<section id="wins"><h2>Wins</h2>
{{ figure("wins", "Wins drawn.") }} {{ table(tables.wins, "Wins counted.") }}</section>""",
    "methods.html": "We counted wins.",
}


def test_a_section_is_one_new_folder_and_one_line(study, tmp_path):
    code = tmp_path / "code"
    analyses = shutil.copytree(PACKAGE, code / "workflow/flexfit") / "analyses"
    for name in ("stan", "workflow/rules", "workflow/Snakefile"):
        (code / name).symlink_to(bundled(name))
    (analyses / "wins").mkdir()
    for name, text in WINS.items():
        (analyses / "wins" / name).write_text(text)
    listing = analyses / "__init__.py"
    listing.write_text(listing.read_text().replace('"behaviour",', '"behaviour", "wins",'))

    output = study.run(env=os.environ | {"PYTHONPATH": str(code / "workflow")})
    assert "Fitting" not in output and re.findall(r"section on (\w+)", output) == ["wins"]
    wins, report = (study.trials["outcome"] > 0).sum(), study.report()
    assert study.tables()["wins"]["n"].sum() == wins
    assert (study.folder / "results/figures/wins.pdf").exists()
    for text in (f"won {wins} times", 'href="#wins"', "Wins drawn", "Wins counted", "We counted"):
        assert text in report


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"simulated": False}, set()),
        ({"mixed_models": {"measures": ["win_stay"]}}, {"mixed_models"}),
        ({"model_selection": True}, {"model_comparison", "predictions", "parameters"}),
        (
            {"covariates": ["iq"]},
            {"convergence", "model_comparison", "predictions", "parameters"},
        ),
    ],
)
def test_a_section_is_redone_only_if_its_inputs_change(tmp_path, monkeypatch, change, redone):
    monkeypatch.chdir(tmp_path)
    config = studies.Study(tmp_path, mixed_models=True, sample=True).config

    def planned(settings):
        jobs = manifest(load_study(Config.parse(settings, "config")))["sections"]
        return {(name, job["tables"]) for name, job in jobs.items() if not job["target"]}

    assert {name for name, _ in planned(config | change) - planned(config)} == redone


def test_a_section_cannot_read_what_it_does_not_declare(tmp_path):
    seen = narrowed(two_groups(), MixedModelFits)
    assert vars(seen.config) == {"mixed_models": None} and not seen.models
    work = Work(tmp_path, "")
    work.jobs = {"sections": {"behaviour": {"tables": "b.pickle"}}}
    with pytest.raises(LookupError, match="not in its `uses` or `needs`"):
        Products(work, seen, []).section(Behaviour)
