"""One folder for each section of the report, and what the sections share."""

# In the order of the page. docs/development.md says how to add one.
SECTIONS = [
    "fitted_models",
    "sample",
    "behaviour",
    "sorting_indices",
    "mixed_models",
    "convergence",
    "model_comparison",
    "parameters",
    "regressors",
    "correlations",
    "predictions",
    "optimal",
    "variations",
    "replication",
    "recovery",
    "priors",
    "calibration",
    "power",
    "sorting_fit",
    "sorting_replication",
]
