import csv
import re

import pandas as pd
import pytest
import yaml
from studies import SHORT, Study

from flexfit.errors import FlexfitError
from flexfit.locations import bundled

COLUMNS = {
    "behaviour": "participant group accuracy win_stay lose_shift",
    "exclusions": "participant reason",
    "participant_notes": "participant note",
    "diagnostics": "group model max_rhat min_ess_bulk min_ess_tail "
    "divergences max_pareto_k converged cpu_seconds",
    "group_parameters": "group model parameter mean sd hdi_low hdi_high population_sd",
    "participant_parameters": "participant group model parameter mean sd hdi_low hdi_high",
    "model_weights": "group model elpd elpd_se elpd_diff diff_se stacking pseudo_bma",
    "predictive_accuracy": "participant group model accuracy",
    "contrasts": "contrast model parameter mean hdi_low hdi_high p_positive effect_size",
}


def test_a_run_gives_the_promised_tables_and_finds_the_planted_effect(finished):
    tables = finished.tables()
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(tables[name]) and "condition" not in tables[name]
    assert tables["diagnostics"]["converged"].all()
    assert list(tables["contrasts"].query("credible")["parameter"]) == ["beta"]
    assert re.search(r"Value sensitivity \(β.*\) is lower in a than in b, by", finished.report())
    assert "cu · a: converged in" in finished.output and "CAUTION" not in finished.output
    assert not re.search(r'(src|href)="(?!data:|#)', finished.report())
    assert re.search(r"Written on \d{4}-\d\d-\d\d at \d\d:\d\d", finished.report())
    timings = [
        pd.read_csv(p, sep="\t") for p in finished.folder.glob("results/work/logs/fit-*.tsv")
    ]
    assert len(timings) == 2 and all(timing["s"][0] > 0 for timing in timings)


def test_results_do_not_depend_on_cores_row_order_or_other_groups(finished, study, tmp_path):
    other, three = study, Study(tmp_path / "three", groups=("a", "b", "c"))
    other.trials = three.trials.sort_values(["trial", "participant"], ascending=[True, False])
    other.people, other.config = three.people[::-1], three.config
    work = other.plan().work
    for path in work.folder.glob(f"*/{work.jobs['main_fits']['a', 'cu']}*"):
        path.unlink()
    assert other.lacking()["fit_model"] == 2
    other.build(threads=2)
    ours, theirs = finished.tables(), other.tables()
    for name in (
        "participant_parameters",
        "group_parameters",
        "model_weights",
        "predicted_behaviour",
    ):
        pd.testing.assert_frame_equal(
            theirs[name].query("group != 'c'"), ours[name], check_exact=True
        )
    assert list(theirs["contrasts"]["contrast"].unique()) == ["a − b", "a − c", "b − c"]


def test_check_lists_every_problem_and_compiles_nothing(tmp_path):
    study = Study(tmp_path, models=["cu", "ewaa"])
    study.trials.loc[3, "choice"] = 7
    study.save()
    output = study.run(succeeds=False)
    assert "Did you mean 'ewa'" in output and re.search(r"trials\.csv.*5.*choice.*7", output)
    assert "Traceback" not in output and not (tmp_path / "results").exists()

    study = Study(tmp_path / "clean")
    assert "Participants: 12" in study.run("check")
    assert set(study.tables()) == {"behaviour", "exclusions", "participant_notes"}
    assert not (study.folder / "results/work/programs").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modles": ["cu"]}, "unknown key 'modles'. Did you mean 'models'"),
        ({"data": {"trials": "results/tables/behaviour.csv"}}, "flexfit writes its results there"),
        ({"groups": {"by": ["iq"]}}, "1 participant(s); a hierarchical fit takes 3"),
    ],
)
def test_refusals(study, change, message):
    study.config |= change
    with pytest.raises(FlexfitError, match=re.escape(message)):
        study.plan()


def test_an_unconverged_fit_is_marked_everywhere_and_declares_nothing(tmp_path):
    unbiased = {"name": "unbiased", "base": "cu", "parameters": {"alpha": {"fixed": 0}}}
    study = Study(tmp_path, models=["cu", unbiased], sampling=SHORT)
    assert "CAUTION: 4 of 4 fits did not converge" in study.build()
    tables = study.tables()
    marks = {
        name: table.columns.intersection(["converged", "reliable"])
        for name, table in tables.items()
        if "model" in table
    }
    for name, columns in marks.items():
        assert len(columns) and not tables[name][columns].any(axis=None), name
    assert not tables["model_weights"]["winner"].any() and not tables["contrasts"]["credible"].any()
    findings = study.report().partition("</section>")[0]
    assert "No difference is declared" in findings and "(β" not in findings


def test_awkward_labels_and_people(tmp_path):
    groups = ("<script>alert(1)</script>", "=1+1", '../x "y" $z$ 日本', "no")
    study = Study(
        tmp_path,
        groups=groups,
        size=4,
        regressors=True,
        sample={"numeric": ["iq"]},
        sampling=SHORT,
    )
    study.config["models"] = [{"name": "$(touch pwned); {x}", "base": "cu"}]
    study.config["data"]["exclude_if"] = {"one_option": False}
    study.config["data"]["exclude"] = {"sim0016": "a private diagnosis"}
    trials = study.trials
    trials.loc[trials["participant"] == "sim0005", "choice"] = 1
    trials.loc[trials["participant"] == "sim0006", "choice"] = None
    names = {"sim0001": "007", "sim0002": "NA", "sim0003": "@cmd", "sim0004": "../../up"}
    study.trials, study.people = (
        table.replace({"participant": names}) for table in (trials, study.people)
    )
    study.save()
    config = tmp_path / "config/config.yaml"
    config.write_text(config.read_text().replace("'no'", "no"))
    before = set(tmp_path.iterdir())
    study.run()

    assert {path.name for path in set(tmp_path.iterdir()) - before} == {"results", ".snakemake"}
    tables, report = study.tables(), study.report()
    assert set(tables["behaviour"]["group"]) == set(groups)
    assert {*names.values(), "sim0005"} <= set(tables["participant_parameters"]["participant"])
    assert set(tables["exclusions"]["participant"]) == {"sim0006", "sim0016"}
    for path in (tmp_path / "results/tables").glob("*.csv"):
        assert not any(
            cell.startswith(("=", "@")) for row in csv.reader(path.open()) for cell in row
        ), path
    assert "<script" not in report and "&lt;script&gt;alert(1)" in report
    text = re.sub(r"base64,[^\"]*", "", report)
    assert "private diagnosis" not in text and not any(str(iq) in text for iq in study.people["iq"])
    assert len(list((tmp_path / "results/regressors").rglob("*_events.tsv"))) == 14


def test_the_manuals_own_model_gets_every_stage(tmp_path):
    page = bundled("docs/your-model.md").read_text()
    blocks = {
        name: code for name, code in re.findall(r"`([\w/.]+)`:\n\n```\w+\n(.*?)```", page, re.S)
    }
    study = Study(tmp_path, optimal_parameters=True, regressors=True, groups=("a", "b"))
    (tmp_path / "models").mkdir()
    card = tmp_path / "models/sticky.yaml"
    card.write_text(blocks["models/sticky.yaml"])
    assert card.read_text() == bundled("docs/own_model/sticky.yaml").read_text()
    study.config |= yaml.safe_load(blocks["config/config.yaml"]) | {"sampling": SHORT}
    study.build()
    tables = study.tables()
    for name in (
        "model_weights",
        "contrasts",
        "predicted_behaviour",
        "optimal_parameters",
        "regressors",
    ):
        assert "sticky" in set(tables[name]["model"])
    assert set(tables["group_parameters"].query("model == 'sticky'")["parameter"]) == {
        "eta",
        "kappa",
        "beta",
        "alpha",
    }

    card.write_text(card.read_text().replace("kappa *", "2 * kappa *"))
    assert study.lacking()["fit_model"] == 2


def test_conditions_covariates_and_regressors(tmp_path):
    study = Study(
        tmp_path,
        size=10,
        conditions=("on", "off"),
        covariates=["iq"],
        regressors=True,
        mixed_models=True,
        replication_tests=True,
        correlations={"scales": ["iq"]},
        variations={"plain": {"covariates": []}},
        sampling={"draws": 400, "max_refits": 0},
    )
    trials = study.trials.assign(
        onset=lambda t: 4.0 * t["trial"] + 2 * (t["condition"] == "on"),
        trial=lambda t: t["trial"] + 100,
    )
    trials.loc[7, "choice"] = None
    lacks = (trials["participant"] == "sim0002") & (trials["condition"] == "off")
    study.trials = trials[~lacks].sort_values(["participant", "onset"])  # conditions interleave
    study.people.loc[4, "iq"] = None
    study.build()
    tables = study.tables()
    assert tables["diagnostics"]["converged"].all()
    assert set(tables["contrasts"]["kind"]) == {"groups", "conditions", "interaction", "slopes"}
    assert set(tables["contrasts"].query("credible")["kind"]) == {"groups"}
    assert list(tables["covariate_gaps"]["participant"]) == ["sim0005"]
    assert set(tables["participant_parameters"].query("participant == 'sim0002'")["condition"]) == {
        "on"
    }
    assert tables["scale_correlations"]["model"].isna().all()  # no parameter, as IQ is in the fit
    assert not tables["variation_contrasts"].query("variation == 'plain'")["adjusted"].any()

    events = pd.read_csv(
        tmp_path / "results/regressors/cu/sub-sim0001/beh/sub-sim0001_task-on_events.tsv", sep="\t"
    )
    assert list(events["trial"]) == list(range(101, 161)) and list(events["onset"][:2]) == [6, 10]
    assert events["prediction_error"].isna().tolist() == (events.index == 7).tolist()
    assert events["value_a"][7] == events["value_a"][8]


def test_card_sorting_runs_to_a_report(study):
    config = yaml.safe_load(bundled("config/examples/granato2021.yaml").read_text())
    config["card_sorting"] |= {
        "indices": str(bundled(config["card_sorting"]["indices"])),
        "simulations": {"draws": 5000, "search_draws": 200},
    }
    study.config = config
    study.save()
    study.run()
    assert len(study.tables(config["results"])["group_parameters"]) == 8 * 4
    assert "Simulated data." in (study.folder / config["results"] / "report.html").read_text()
    study.config["groups"]["contrast"] = {"diagnosis": ["control", "ASC"]}
    study.save()
    assert set(study.planned()) == {"check_study", "make_section", "write_report", "all", "total"}
