"""One folder for each section of the report, and what the sections share."""

# In the order of the page. docs/development.md says how to add one.
SECTIONS = [
    "fitted_models",
    "behaviour",
    "sample",
    "mixed_models",
    "convergence",
    "model_comparison",
    "predictions",
    "parameters",
    "regressors",
    "optimal",
    "correlations",
    "variations",
    "replication",
    "recovery",
    "priors",
    "calibration",
    "power",
    "sorting_fit",
    "sorting_agent",
    "sorting_replication",
]
