import re

import made_up
import numpy as np
import pytest
from runs import Run, fit_of, part_of, two_groups

from flexfit.analyses.parameters.contrasts import differences
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.priors.tables import prior_sensitivity


def invented_fit(seed, centre, spread):
    """CU, with only the mu of eta uncertain. Its prior is normal with an SD of 1."""
    hierarchy = made_up.hierarchy("cu", made_up.random_series([5] * 3))
    rng = np.random.default_rng(seed)
    population = np.r_[np.zeros(3), np.full(3, 0.5)] + 1e-3 * rng.standard_normal((4, 1000, 6))
    population[..., 0] = rng.normal(centre, spread, (4, 1000))
    return fit_of(hierarchy, population)


@pytest.mark.parametrize(
    ("centre", "spread", "sensitive"),
    [
        (0, 0.05, False),  # the data say much more than the prior
        (0, 1, True),  # the posterior is the prior
        (2.5, 0.3, True),  # the data pull against the prior
    ],
)
def test_a_contrast_is_sensitive_only_where_the_prior_shapes_it(centre, spread, sensitive):
    study = two_groups(["cu"])
    fits = {"a": invented_fit(1, centre, spread), "b": invented_fit(2, 0, 0.001)}
    table = prior_sensitivity(list(differences(fits, study.main.comparisons_by)))
    assert list(table["parameter"][table["sensitive"]]) == ["eta"] * sensitive
    page = Run(study, part_of(PriorChecks, prior_sensitivity=table)).page(PriorChecks)
    assert re.search(rf"moves {int(sensitive)} of\s+3 contrasts", page)
    assert ("Contrasts that are sensitive" in page) == sensitive
