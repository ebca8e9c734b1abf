"""From an analysis's fits and scores to its diagnostics, weights and contrasts."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from flexfit.contrasts.comparisons import Comparison, comparisons
from flexfit.contrasts.differences import Populations, contrast_table
from flexfit.inference.estimates import slope_table
from flexfit.inference.posterior import Fit
from flexfit.scoring.weights import by_model, model_weights, rank_models
from flexfit.study.analysis import Analysis, covariate_gaps
from flexfit.tables import Tables

type Cell = tuple[str, str]  # group and model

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
    "cpu_seconds",
]


@dataclass(frozen=True)
class Inference:
    analysis: Analysis
    fits: dict[Cell, Fit]  # the group level is enough
    scores_by_cell: dict[Cell, pd.DataFrame]

    def stack(self, tables: dict[Cell, pd.DataFrame]) -> pd.DataFrame:
        """Each fit's table in one, labelled, and marked with whether that fit converged."""
        stacked = pd.concat(
            [
                table.assign(group=cell[0], model=cell[1], converged=self.fits[cell].converged)
                for cell, table in tables.items()
            ],
            ignore_index=True,
        )
        first = [
            c for c in ("participant", "group", "model", "parameter", "condition") if c in stacked
        ]
        return stacked[[*first, *stacked.columns.drop(first)]]

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.stack(self.scores_by_cell)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        cohort = self.analysis.cohort
        cells = cohort.groups.loc[self.analysis.sizes.index]
        return comparisons(cells, self.analysis.groups.contrast, cohort.conditions)

    def populations(self, model: str, adjust: bool = True) -> Populations:
        return Populations({g: fit for (g, m), fit in self.fits.items() if m == model}, adjust)

    def contrasts(self, adjust: bool = True) -> pd.DataFrame:
        models = self.analysis.models
        return pd.concat(
            [contrast_table(self.populations(model, adjust), self.comparisons) for model in models],
            ignore_index=True,
        )

    def ranking(self) -> pd.DataFrame:
        """The models over all contrasted groups together. The best is the headline model."""
        contrasted = {group for comparison in self.comparisons for group in comparison.groups}
        scores = self.scores[self.scores["group"].isin(contrasted or self.analysis.sizes.index)]
        sound = bool(scores[["converged", "reliable"]].all(axis=None))
        return rank_models(by_model(scores)).reset_index().assign(reliable=sound)

    def diagnostics(self) -> pd.DataFrame:
        rows = {}
        for cell, fit in self.fits.items():
            scores = self.scores_by_cell[cell]
            row = {name: fit.tree.attrs[name] for name in DIAGNOSTICS} | {
                "max_pareto_k": scores["pareto_k"][~scores["refitted"]].max(),
                "min_integral_ess": scores["integral_ess"].min(),
                "refits": scores["refitted"].sum(),
                "score_reliable": scores["reliable"].all(),
            }
            rows[cell] = pd.DataFrame([row])
        return self.stack(rows)

    def tables(self, seed: int) -> Tables:
        tables = {
            "diagnostics": self.diagnostics(),
            "model_weights": model_weights(self.scores, seed),
            "model_ranking": self.ranking(),
            "contrasts": self.contrasts(),
        }
        if not self.analysis.covariates.columns.empty:
            slopes = {cell: slope_table(fit) for cell, fit in self.fits.items()}
            tables["covariate_slopes"] = self.stack(slopes)
            tables["covariate_gaps"] = covariate_gaps(self.analysis)
        return tables
