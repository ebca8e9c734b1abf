"""A row of diagnostics for each fit."""

import pandas as pd

from flexfit.analyses.analysis import of_fit
from flexfit.analyses.convergence import Convergence
from flexfit.analyses.section import Run
from flexfit.config.study import MAIN
from flexfit.inference.convergence import MIN_EBFMI
from flexfit.tables import NO_TABLE, labelled_first

DIAGNOSTICS = [
    "max_rhat",
    "min_ess_bulk",
    "min_ess_tail",
    "divergences",
    "max_participant_rhat",
    "sampler",
    "iterations",
    "rounds",
    "misses",
    "cause",
    "share_at_max_depth",
    "min_ebfmi",
    "restarted_chains",
    "cpu_seconds",
]


def compute(run: Run) -> Convergence:
    each = {name: _diagnostics(run, name) for name in run.study.analyses}
    varied = pd.concat([labelled_first(t, variation=n) for n, t in each.items()], ignore_index=True)
    return Convergence(
        diagnostics=each[MAIN], variation_diagnostics=varied if len(each) > 1 else NO_TABLE
    )


def _diagnostics(run: Run, analysis: str) -> pd.DataFrame:
    rows, all_scores = [], run.scores(analysis)
    for cell, fit in run.fits(analysis).items():
        scores = all_scores[cell]
        row = {name: fit.tree.attrs[name] for name in DIAGNOSTICS} | {
            "cause": next(iter(scores["cause"][~scores["reliable"]]), ""),
            "low_ebfmi": fit.tree.attrs["min_ebfmi"] < MIN_EBFMI,
            "max_pareto_k": scores["pareto_k"][~scores["refitted"]].max(),
            "min_integral_ess": scores["integral_ess"].min(),
            "refits": scores["refitted"].sum(),
            "score_reliable": scores["reliable"].all(),
        }
        rows.append(of_fit(pd.DataFrame([row]), cell, fit.converged))
    return pd.concat(rows, ignore_index=True)
