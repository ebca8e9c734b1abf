import arviz as az
import made_up
import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

from flexfit.analyses.arviz_groups import arviz_groups
from flexfit.config.models import Sampling
from flexfit.inference.leave_one_out import score_fit
from flexfit.inference.sampler import fit_hierarchy

pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape parameter")  # the mended scores


@pytest.fixture(scope="module")
def trials():
    frame = made_up.learners(16)
    frame.loc[frame["position"] == 7, ["choice", "outcome"]] = np.nan
    return frame


@pytest.fixture(scope="module")
def opened(trials, tmp_path_factory):
    """Each model's tree, from a file, with its scores."""
    found, sampling = {}, Sampling(draws=500, max_refits=0)
    for model in ("cu", "rw"):
        fit = fit_hierarchy(made_up.hierarchy(model, trials), sampling, 1)
        fit.save(path := tmp_path_factory.mktemp(model) / "fit.nc")
        scores = score_fit(fit, sampling, 1).set_index("participant")
        arviz_groups(fit, 1).to_netcdf(path, mode="a", engine="h5netcdf")
        found[model] = xr.load_datatree(path, engine="h5netcdf"), scores
    return found


def test_loo_gives_the_reports_scores(opened):
    for tree, scores in opened.values():
        plain = scores["elpd"][~scores["mended"]]
        found = az.loo(tree, pointwise=True).elpd_i.to_series()[plain.index]
        assert len(plain) > 8 and list(found) == pytest.approx(list(plain), abs=0.05)
    ranking = az.compare({model: tree for model, (tree, _) in opened.items()}, round_to="none")
    totals = {model: scores["elpd"].sum() for model, (_, scores) in opened.items()}
    assert ranking["elpd"].to_dict() == pytest.approx(totals, abs=1.5)


def test_the_data_and_not_the_prior_set_the_populations_means(opened):
    tree = opened["cu"][0]
    assert 0 < az.psense(tree, var_names="population_mean")["population_mean"].max() < 0.1
    scored = tree.sel(draw=tree.log_likelihood.draw, method="nearest")
    summary = az.psense_summary(scored, var_names="population_mean")
    assert (summary["likelihood"] > summary["prior"]).all()


def test_predictions_line_up_with_the_answered_trials(opened, trials):
    tree = opened["cu"][0]
    observed, drawn = tree.observed_data["choice"], tree.posterior_predictive["choice"]
    assert list(observed) == list(1 - trials["choice"].dropna())
    assert (drawn == observed).mean() > 0.68
    az.plot_ppc_pava(tree)
    az.plot_ppc_tstat(tree, t_stat="mean")
    plt.close("all")
