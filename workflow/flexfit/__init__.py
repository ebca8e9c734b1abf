"""Hierarchical learning models for reversal-learning cohorts."""

__version__ = "0.2.0"

_API = ("load_trials", "fit", "simulate", "open_results")


def __getattr__(name: str) -> object:
    # On first use, since each of the workflow's short jobs imports this package.
    if name in _API:
        from flexfit import api

        return getattr(api, name)
    raise AttributeError(f"module 'flexfit' has no attribute {name!r}")
