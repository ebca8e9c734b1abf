"""The shipped examples on public data, against posterior means (SDs) from a separate program."""

import pytest

from flexfit.analyses.loading import load_study
from flexfit.analyses.parameters.estimates import estimate_tables
from flexfit.analyses.parameters.tables import effects
from flexfit.config.models import Sampling
from flexfit.config.section import read_yaml
from flexfit.config.study import Config
from flexfit.inference.sampler import fit_hierarchy
from flexfit.locations import bundled

pytestmark = pytest.mark.public_data


@pytest.fixture
def fitted(public_folder, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(public_folder)
    monkeypatch.chdir(tmp_path)

    def fitted(name, group, model):
        config = Config.parse(read_yaml(bundled(f"config/examples/{name}.yaml")), name)
        analysis = load_study(config).main
        fit = fit_hierarchy(analysis.hierarchy(group, model), Sampling(draws=500), config.seed)
        assert fit.converged
        return analysis, fit

    return fitted


def assert_close(table, expected):
    for key, (mean, sd) in expected.items():
        # Four Monte Carlo errors of the difference, at the least ESS of 400 each.
        assert table["mean"][key] == pytest.approx(mean, abs=0.28 * sd), key
        assert table["sd"][key] == pytest.approx(sd, rel=0.2), key


def test_three_options(fitted):
    # From reference/zorowitz_quadrature.py, since a few people have a second mode that chains miss.
    _, fit = fitted("zorowitz2023", "attentive", "rp")
    assert_close(
        estimate_tables(fit).group_parameters.set_index("parameter"),
        {"eta_rew": (0.696, 0.022), "eta_pun": (0.742, 0.017), "beta": (3.05, 0.12)},
    )


def test_blocks_that_carry_over_with_a_slope_in_each(fitted):
    analysis, fit = fitted("gagne2020", "all", "magnitude")
    keys = ["parameter", "condition"]
    means = {
        ("eta", "stable"): (0.220, 0.028),
        ("eta", "volatile"): (0.256, 0.028),
        ("weight", ""): (0.603, 0.036),
        ("beta", ""): (6.63, 0.48),
    }
    assert_close(estimate_tables(fit).group_parameters.set_index(keys), means)
    found = effects(analysis, {("all", "magnitude"): fit})
    assert_close(
        found.covariate_slopes.set_index(keys),
        {("eta", "stable"): (-0.337, 0.139), ("eta", "volatile"): (-0.334, 0.121)},
    )
    assert_close(
        found.contrasts.set_index("contrast"),
        {"stable − volatile": (-0.037, 0.020), "g × (stable − volatile)": (0.002, 0.089)},
    )
    assert len(found.contrasts) == 2 and not found.contrasts["credible"].any()
