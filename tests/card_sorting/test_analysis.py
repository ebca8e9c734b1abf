import io
from pathlib import Path
from types import SimpleNamespace

import jinja2
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import flexfit.report
from flexfit.card_sorting.analysis import analyse
from flexfit.card_sorting.findings import findings
from flexfit.card_sorting.loading import load
from flexfit.card_sorting.synthetic import Design, simulate_study
from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Groups
from flexfit.config.section import read_yaml
from flexfit.figures.card_sorting import draw

ROOT = Path(__file__).parents[2]
FOCUSED, DISTRACTED = [0.5, 0.7, 0.05, 0.6], [0.5, 0.7, 0.27, 0.6]
GROUPS = Groups(by=["dx", "age"], contrast={"dx": ["<b>", "td"]})


@pytest.fixture(scope="module")
def study(tmp_path_factory, simulations, networks):
    """Only the young patients differ, and only in τ."""
    cells = [(dx, age) for dx in ("td", "<b>") for age in ("young", "mid", "old")]
    groups = [
        {
            "labels": {"dx": dx, "age": age},
            "n": 25,
            "parameters": DISTRACTED if (dx, age) == ("<b>", "young") else FOCUSED,
        }
        for dx, age in cells
    ]
    path = tmp_path_factory.mktemp("study") / "indices.csv"
    design = Design(seed=1, groups=groups, procedure={"fms_after": 6})
    simulate_study(design).to_csv(path, index=False)
    config = CardSorting(indices=str(path), procedure=design.procedure)
    return config, analyse(load(config, GROUPS), simulations, networks, config, GROUPS, seed=1)


@pytest.fixture(scope="module")
def misfit(tmp_path_factory, simulations, networks):
    path = tmp_path_factory.mktemp("misfit") / "means.csv"
    path.write_text("n,CC_mean,CC_sd,PE_mean,PE_sd,NPE_mean,NPE_sd\n40,6,0,1,1,49,5\n")
    config = CardSorting(summaries=str(path), procedure={"fms_after": 6})
    return config, analyse(load(config, Groups()), simulations, networks, config, Groups(), seed=1)


def test_only_the_true_difference_is_claimed(study):
    _, tables = study
    credible = tables["contrasts"].query("credible and simple")
    assert credible[["contrast", "parameter"]].to_numpy().tolist() == [["<b> − td in young", "tau"]]
    assert credible.hdi_low.item() < 0.22 < credible.hdi_high.item()
    text = " ".join(findings(tables))
    assert "τ (distractibility) is higher in the first group of <b> − td in young" in text
    assert "The data do not identify μ" in text


def test_contrasts_are_differences_of_the_groups_posteriors(study):
    _, tables = study
    means = tables["group_parameters"].pivot(index="parameter", columns="group", values="mean")
    expected = means["<b>/young"] - means["td/young"] - means["<b>/old"] + means["td/old"]
    found = tables["contrasts"].query("contrast == '(<b> − td): young − old'")
    assert found["mean"].tolist() == pytest.approx(expected[found.parameter].tolist())


def test_post_hoc_tests_match_scipy_on_the_peoples_own_scores(study):
    _, tables = study
    errors = tables["indices"].set_index("group").PE
    expected = stats.ttest_ind(errors["td/young"], errors["td/old"], equal_var=False)
    mine = "source == 'data' and within == 'td' and measure == 'PE'"
    row = tables["post_hoc"].query(mine + " and first == 'young' and second == 'old'")
    assert row.t.item() == pytest.approx(expected.statistic)
    assert row.p_bonferroni.item() == pytest.approx(min(3 * expected.pvalue, 1))
    ages = (errors[f"td/{age}"] for age in ("young", "mid", "old"))
    omnibus = stats.f_oneway(*ages, equal_var=False)
    assert tables["anova"].query(mine).p.item() == pytest.approx(omnibus.pvalue)


def test_model_against_data_matches_scipy(study):
    row = study[1]["model_vs_data"].query("measure == 'TE'").iloc[0]
    summaries = row.model_mean, row.model_sd, 30, row.data_mean, row.data_sd, 25
    assert row.p == pytest.approx(stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)


def test_silencing_starts_from_the_data_and_adds_errors(study):
    _, tables = study
    errors = (
        tables["silencing"]
        .query("measure == 'TE'")
        .merge(tables["group_indices"], on=["group", "measure"], suffixes=("", "_data"))
    )
    assert (abs(errors.intact - errors.mean_data) < 3 * errors.sd_data / np.sqrt(25)).all()
    assert errors["mean"].tolist() == pytest.approx((errors.silenced - errors.intact).tolist())
    assert (errors["mean"] > 0).all()


def test_a_misfit_is_all_that_is_said_of_it(misfit):
    (sentence,) = findings(misfit[1])
    assert sentence.startswith("No parameters within the ranges fit the sample")


def test_analysis_is_repeatable(misfit, simulations, networks):
    config, tables = misfit
    again = analyse(load(config, Groups()), simulations, networks, config, Groups(), seed=1)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, again[name])


@pytest.mark.parametrize("run", ["study", "misfit"])
def test_the_report_shows_every_figure_and_no_participant(run, request, networks):
    config, tables = request.getfixturevalue(run)
    figures = draw(tables, networks, config)
    figures["posteriors"].savefig(io.BytesIO(), dpi=30)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(flexfit.report.__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {
        "table": lambda frame, caption: frame.to_csv(),
        "figure": lambda name, caption: figures.pop(name) and caption,
    }
    given = {
        "tables": tables,
        "config": SimpleNamespace(card_sorting=config, seed=1, simulated=True),
    }
    page, methods = (
        environment.get_template(f"card_sorting{part}.html").render(given)
        for part in ("", "_methods")
    )
    assert not figures
    assert "simulated-0" not in page
    assert "<b>" not in page
    assert ("simultaneous" in methods) == (run == "study")


def test_the_example_data_are_what_their_design_gives(monkeypatch):
    monkeypatch.chdir(ROOT)
    design = Design.parse(read_yaml(Path("data/granato2021/design.yaml")), "design")
    example = read_yaml(Path("config/examples/granato2021.yaml"))
    config = CardSorting.parse(example["card_sorting"], "example")
    assert example["simulated"] == "true"
    assert config.procedure == design.procedure
    pd.testing.assert_frame_equal(pd.read_csv(config.indices), simulate_study(design))
    assert load(config, Groups.parse(example["groups"], "example"))["groups"].n.tolist() == [30] * 8
