from pathlib import Path

import made_up
import numpy as np
import pytest
from designs import BY_BLOCK, crossed_series
from runs import fit_of

import flexfit
from flexfit.inference.convergence import group_level_draws
from flexfit.inference.posterior import Posterior


def test_a_stored_fit_gives_back_the_populations_that_were_drawn(tmp_path):
    rng = np.random.default_rng(0)
    h = made_up.hierarchy(BY_BLOCK, crossed_series(), rng.standard_normal((3, 2)))
    vectors = h.folded(0.5 * rng.standard_normal((4, 20, h.places.size)))
    fit = fit_of(h, vectors)
    fit.tree.attrs["converged"] = 1
    fit.save(tmp_path / "fit.nc")
    opened = Posterior.load(tmp_path / "fit.nc", h)
    assert h.pack(opened.population()) == pytest.approx(np.vstack(vectors), abs=1e-6)
    assert group_level_draws(opened).std(axis=(1, 2)).min() > 0


def test_a_fit_stored_in_format_1_opens():
    stored = flexfit.open_results(Path(__file__).parent / "stored" / "format1")
    posterior = stored.fits["all.cu"]["posterior"]
    assert stored.fits["all.cu"].attrs["format_version"] == 1
    table = stored.tables["group_parameters"]
    assert posterior["population_mean"].mean(["chain", "draw"]).to_numpy() == pytest.approx(
        table["mean"]
    )
    assert posterior["eta"].shape == (4, 50, 3)
