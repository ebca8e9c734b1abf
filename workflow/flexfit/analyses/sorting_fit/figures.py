"""Figures of the fit to card-sorting indices."""

import numpy as np
import pandas as pd
from scipy import stats

from flexfit.analyses.section import Figures, Run
from flexfit.analyses.sorting_fit import SortingFit
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.report.forest import forest
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.memory import PARAMETERS

POSTERIOR, BEST = "Posterior mean, 95% HDI", "Single best fit"


def draw(section: SortingFit, run: Run) -> Figures:
    assert run.study.sorting
    own, searched = section.own, run.section(SortingReplication)
    reliable = own.diagnostics.set_index("group").reliable

    def by_group(*tables: pd.DataFrame, column: str, titles: dict[str, str]) -> pd.DataFrame:
        rows = pd.concat(tables, ignore_index=True)
        sound = rows.group.map(reliable) | (rows.series != POSTERIOR)
        return rows.assign(row=rows.group, panel=rows[column].map(titles), converged=sound)

    estimates = own.group_parameters.assign(series=POSTERIOR, filled=lambda t: t.identified)
    best = searched.best_fits.assign(series=BEST, filled=True, mean=lambda t: t.best)
    yield (
        "posteriors",
        forest(by_group(estimates, best, column="parameter", titles=PARAMETERS), "Value"),
    )

    data = run.study.sorting.group_indices.assign(series="Observed mean, 95% CI")
    margin = stats.t.ppf(0.975, data.n - 1) * data.sd / np.sqrt(data.n)
    sources = (
        own.predicted_indices.assign(series=POSTERIOR),
        searched.model_vs_data.assign(series=BEST, mean=lambda t: t.model_mean),
        data.assign(hdi_low=data["mean"] - margin, hdi_high=data["mean"] + margin),
    )
    yield "indices", forest(by_group(*sources, column="measure", titles=INDICES), "Group mean")

    changes = by_group(own.silencing.assign(series=POSTERIOR), column="measure", titles=INDICES)
    yield "silencing", forest(changes, "Silenced (λ = 0) minus intact")
    if len(rows := own.contrasts):
        rows = rows.assign(row=rows.contrast, panel=rows.parameter.map(PARAMETERS))
        yield (
            "contrasts",
            forest(rows.assign(filled=rows.credible, converged=rows.reliable), "Difference"),
        )
