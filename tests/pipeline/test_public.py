"""Whole runs on public data, against values from a separate implementation."""

import pytest
import yaml
from studies import SHORT, Study

from flexfit.analyses.model_comparison.tables import by_model, stacking
from flexfit.config.section import read_yaml
from flexfit.locations import bundled

pytestmark = pytest.mark.public_data

# ds000222's young group: each population mean's posterior mean and SD, and the elpd.
YOUNG = {
    "rw": ({"eta": (0.609, 0.024), "beta": (2.15, 0.14), "alpha": (0.017, 0.031)}, -1977.6),
    "cu": ({"eta": (0.346, 0.010), "beta": (2.17, 0.13), "alpha": (0.013, 0.026)}, -1919.4),
    "rp": (
        {
            "eta_rew": (0.747, 0.044),
            "eta_pun": (0.519, 0.033),
            "beta": (2.22, 0.15),
            "alpha": (0.024, 0.031),
        },
        -1969.0,
    ),
    "ewa": (
        {
            "phi": (0.388, 0.024),
            "rho": (0.296, 0.072),
            "beta": (1.81, 0.18),
            "alpha": (0.018, 0.036),
        },
        -1972.8,
    ),
}
STICKY = {
    "eta_rew": (0.728, 0.049),
    "eta_pun": (0.566, 0.034),
    "beta": (1.80, 0.14),
    "kappa": (0.427, 0.061),
}
SIX = [*YOUNG, "hgf", "hgf_theta"]


@pytest.fixture
def run(tmp_path, public_folder):
    def run(source, succeeds=True, whole=True, **changes):
        study = Study(tmp_path)
        for folder in public_folder.iterdir():
            (tmp_path / "data" / folder.name).symlink_to(folder)
        config = read_yaml(bundled(source)) | changes | {"results": "results"}
        if whole:
            (tmp_path / "public.yaml").write_text(yaml.safe_dump(config))
            output = study.run("--configfile", "public.yaml", succeeds=succeeds)
            return study.tables() if succeeds else output
        study.config = config
        study.build(figures=True)
        return study.tables()

    return run


def means(behaviour):
    return behaviour[["accuracy", "win_stay", "lose_shift"]].mean().to_list()


def test_ds000222(run):
    source = "config/examples/ds000222.yaml"
    sticky = {"name": "rp+stickiness", "parameters": {"alpha": {"fixed": 0}}}
    tables = run(
        source,
        whole=False,
        models=[*SIX, sticky],
    )
    assert means(tables["behaviour"].query("group == 'young'")) == pytest.approx(
        [0.7791, 0.9262, 0.4367], abs=5e-5
    )
    assert means(tables["behaviour"].query("group == 'old'")) == pytest.approx(
        [0.7040, 0.8311, 0.5105], abs=5e-5
    )
    assert len(tables["diagnostics"]) == 14
    assert tables["diagnostics"][["converged", "score_reliable"]].all(axis=None)
    estimates = (
        tables["group_parameters"].query("group == 'young'").set_index(["model", "parameter"])
    )
    elpd = tables["model_weights"].query("group == 'young'").set_index("model")["elpd"]
    for model, (parameters, score) in (YOUNG | {"rp+stickiness": (STICKY, None)}).items():
        assert score is None or elpd[model] == pytest.approx(score, abs=1)
        for name, (mean, sd) in parameters.items():
            # Four Monte Carlo errors of the difference, at the least ESS of 400 each.
            assert estimates.loc[(model, name), "mean"] == pytest.approx(mean, abs=0.28 * sd)
            assert estimates.loc[(model, name), "sd"] == pytest.approx(sd, rel=0.2)
    scores = by_model(tables["participant_scores"].query("group == 'young'"))
    assert stacking(scores[list(YOUNG)].to_numpy())[1:3] == pytest.approx([0.74, 0.22], abs=0.05)
    assert {
        "sample_tests",
        "phase_accuracy",
        "scale_correlations",
        "variation_covariate_slopes",
        "variation_covariate_gaps",
    } <= set(tables)


def test_the_hgf_converges_over_the_full_range_of_theta(run):
    # One participant's likelihood has a cliff, where a large theta makes beliefs flip.
    tables = run("tests/public/reiter2017.yaml", whole=False, models=["hgf_theta"])
    assert tables["diagnostics"][["converged", "score_reliable"]].all(axis=None)


def test_rats_under_two_drugs_converge(run):
    tables = run("tests/public/verharen2020.yaml", whole=False, models=["rp+stickiness"])
    assert len(tables["diagnostics"]) == 2
    assert tables["diagnostics"][["converged", "score_reliable"]].all(axis=None)


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("reiter2017", 22),
        ("psychopy_sides", 7),
        ("jspsych", 12),
        ("hbayesdm_prl", 20),
        ("hbayesdm_prl_blocks", 3),
        ("dezfouli2019", 101),
    ],
)
def test_every_other_set_runs_to_a_report(run, name, people):
    # This checks the path from files to report, so chains are short. The largest set gets the
    # cheapest model and two of its twelve blocks; tests/cohort loads all of it.
    source, changes = f"tests/public/{name}.yaml", {"models": ["cu", "hgf_theta"]}
    if name == "dezfouli2019":
        data = read_yaml(bundled(source))["data"] | {"keep_rows": {"trial": [1, 2]}}
        changes = {"models": ["cu"], "data": data}
    tables = run(source, whole=False, sampling=SHORT, **changes)
    assert tables["participant_parameters"]["participant"].nunique() == people
    assert tables["participant_parameters"]["mean"].notna().all()
    assert tables["participant_scores"]["elpd"].lt(0).all()
    if name == "reiter2017":
        assert means(tables["behaviour"]) == pytest.approx([0.7835, 0.9579, 0.4256], abs=5e-5)


def test_stray_rows_stop_the_run(run):
    output = run("tests/public/jspsych_bad.yaml", succeeds=False)
    assert "Reversal_Learning_task_2.csv" in output and "'5'" in output
