"""A whole agent's session, with and without speech, at the best fit with the highest λ."""

import numpy as np
import pandas as pd

from flexfit.analyses.section import Run
from flexfit.analyses.sorting_agent import SortingAgent
from flexfit.analyses.sorting_fit.fitting import stream
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.tables import labelled_first
from flexfit.tasks.card_sorting.agent import WholeAgent, trace
from flexfit.tasks.card_sorting.memory import silenced


def compute(run: Run) -> SortingAgent:
    config, best_fits = run.study.config.card_sorting, run.section(SortingReplication).best_fits
    assert config
    group = best_fits.group[best_fits.best[best_fits.parameter == "lambda"].idxmax()]
    best = best_fits.best[best_fits.group == group].to_numpy()
    agent, seed = WholeAgent(run.networks()), stream(run.study.config.seed, "trace").integers(2**32)
    sessions = [
        trace(agent, values, config.procedure, np.random.default_rng(seed)).assign(speech=speech)
        for speech, values in {"intact": best, "silenced": silenced(best)}.items()
    ]
    return SortingAgent(
        memory_traces=labelled_first(pd.concat(sessions, ignore_index=True), group=group)
    )
