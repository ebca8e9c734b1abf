from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from runs import Run
from scipy import stats

from flexfit.analyses.sorting_fit import SortingFit
from flexfit.analyses.sorting_indices import SortingIndices
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.analyses.study import Study
from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Groups
from flexfit.config.section import read_yaml
from flexfit.config.study import Config
from flexfit.pipeline.sections import chapter
from flexfit.report.page import render_report
from flexfit.tasks.card_sorting.loading import load
from flexfit.tasks.card_sorting.synthetic import Design, simulate_study

ROOT = Path(__file__).parents[3]
FOCUSED, DISTRACTED = [0.5, 0.7, 0.05, 0.6], [0.5, 0.7, 0.27, 0.6]
GROUPS = Groups(by=["dx", "age"], contrast={"dx": ["<b>", "td"]}, order={"age": ["young", "mid"]})


KINDS = (SortingIndices, SortingReplication, SortingFit)


def analyse(config, groups, simulations):
    whole = Config(card_sorting=config, groups=groups, simulated=True)
    run = Run(Study(whole, "", sorting=load(config, groups)[1]), sessions=simulations)
    for kind in KINDS:
        run.compute(kind)
    return run, {name: table for section in run.done.values() for name, table in section}


@pytest.fixture(scope="module")
def study(tmp_path_factory, simulations):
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
    return analyse(config, GROUPS, simulations)


@pytest.fixture(scope="module")
def misfit(tmp_path_factory, simulations):
    path = tmp_path_factory.mktemp("misfit") / "means.csv"
    path.write_text("n,CC_mean,CC_sd,PE_mean,PE_sd,NPE_mean,NPE_sd\n40,6,0,1,1,49,5\n")
    config = CardSorting(summaries=str(path), procedure={"fms_after": 6})
    return analyse(config, Groups(), simulations)


def test_only_the_true_difference_is_claimed(study):
    run, tables = study
    credible = tables["contrasts"].query("credible and simple")
    assert credible[["contrast", "parameter"]].to_numpy().tolist() == [["<b> − td in young", "tau"]]
    assert credible.hdi_low.item() < 0.22 < credible.hdi_high.item()
    text = run.said(SortingFit)
    assert "τ (distractibility) is higher" in text.partition("<b> − td in young: ")[2]
    assert "The indices identify τ (distractibility)" in text
    assert "They do not identify μ" in text
    assert "in λ (inner speech)" in text.partition("no evidence that there is none")[2]
    assert not tables["contrasts"].query("parameter == 'mu'").identified.any()
    fitted = tables["predicted_indices"].query("measure == 'TE'")
    assert fitted.observed.tolist() == pytest.approx(fitted["mean"].tolist(), rel=0.1)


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
    (sentence,) = misfit[0].said(SortingFit).splitlines()
    assert sentence.startswith("caution: No parameters of the inner-speech model fit the sample")


def test_analysis_is_repeatable(misfit, simulations):
    run, tables = misfit
    _, again = analyse(run.study.config.card_sorting, Groups(), simulations)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, again[name])


@pytest.mark.parametrize("name", ["study", "misfit"])
def test_the_report_shows_every_figure_and_no_participant(name, request, tmp_path):
    run, _ = request.getfixturevalue(name)
    drawn = [dict(k.part("figures").draw(run.section(k), run)) for k in KINDS[1:]]
    drawn[1]["posteriors"].savefig(picture := tmp_path / "any.png", dpi=30)
    pictures = dict.fromkeys(drawn[0] | drawn[1], picture)
    chapters = [chapter(run.section(kind), run) for kind in KINDS]
    page = render_report(run.study.config, chapters, pictures, "", {})
    assert page.count("<figure>") == len(pictures)
    assert "simulated-0" not in page
    assert "<b>" not in page
    assert ("intervals simultaneous" in page) == (name == "study")


def test_the_example_data_are_what_their_design_gives(monkeypatch):
    monkeypatch.chdir(ROOT)
    design = Design.parse(read_yaml(Path("data/granato2021/design.yaml")), "design")
    example = read_yaml(Path("config/examples/granato2021.yaml"))
    config = CardSorting.parse(example["card_sorting"], "example")
    assert example["simulated"] == "true"
    assert config.procedure == design.procedure
    pd.testing.assert_frame_equal(pd.read_csv(config.indices), simulate_study(design))
    assert load(config, Groups.parse(example["groups"], "example"))[1].groups.n.tolist() == [30] * 8
