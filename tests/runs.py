"""Runs sections in the test's own process, on products that the test made."""

import made_up
import numpy as np
import pandas as pd

from flexfit.analyses.analysis import Analysis
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.study import Study
from flexfit.config.data import Groups
from flexfit.config.study import MAIN, Config
from flexfit.data.cohort import Cohort
from flexfit.inference.chains import STATISTICS, Stretch
from flexfit.inference.density import States
from flexfit.inference.posterior import Posterior
from flexfit.models.cards import load_model
from flexfit.pipeline.sections import chapter
from flexfit.report.page import render_report
from flexfit.tables import NO_TABLE


class Run:
    def __init__(self, study, *sections, **stages):
        self.study, self.done = study, {type(section): section for section in sections}
        for stage, product in stages.items():
            setattr(self, stage, lambda *_, product=product: product)

    def section(self, kind):
        return self.done[kind]

    def has(self, kind):
        return kind in self.done

    def compute(self, kind):
        self.done[kind] = kind.part("tables").compute(self)
        return self.done[kind]

    def said(self, kind):
        """Its findings, a line each, starting with the finding's kind."""
        return "\n".join(f"{f.kind}: {f.text}" for f in chapter(self.done[kind], self).findings)

    def page(self, *kinds):
        chapters = [chapter(self.done[kind], self) for kind in kinds]
        return render_report(self.study.config, chapters, {}, "", {})


def part_of(kind, **tables):
    """A section that has only these tables."""
    return kind(**dict.fromkeys(kind.model_fields, NO_TABLE) | tables)


def cells(**levels):
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    return table.set_axis(table.agg("/".join, axis=1))


def two_groups(models=("cu", "rw"), **settings):
    """A study of groups a and b, with three people each and no trials."""
    groups = Groups(by=["g"], contrast={"g": ["a", "b"]})
    people = pd.DataFrame({"group": list("aaabbb"), "g": list("aaabbb")}, list("uvwxyz"))
    cohort = Cohort(pd.DataFrame(), people, by=["g"])
    loaded = {name: load_model(name) for name in models}
    config = Config(task=made_up.TASK, **settings)
    return Study(config, "", loaded, {MAIN: Analysis(cohort, groups, loaded, [])})


def headlining(best="cu", tied=(), **by_group):
    """`best` is best overall. Each group that is named is a stratum, with its own model."""
    models = pd.Series(["cu", "rw"])
    ranking = pd.DataFrame({"model": models, "best": models == best})
    ranking["tied"] = ranking["best"] | models.isin(tied)
    own = pd.Series(by_group or dict.fromkeys("ab", best)).rename_axis("group")
    chosen = own.reset_index(name="model").assign(stratum=own.index if by_group else "")
    strata = chosen[["stratum"]].drop_duplicates().merge(ranking, how="cross")
    return part_of(
        ModelComparison, model_ranking=ranking, stratum_ranking=strata, headline_models=chosen
    )


def scores(lead, spread, **checks):
    gap = (lead + spread * np.tile([1, -1], 8)) / 16
    table = pd.DataFrame(
        {
            "participant": np.tile(np.arange(16), 2),
            "model": np.repeat(["a", "b"], 16),
            "elpd": np.r_[gap, 0 * gap] - 50,
        }
    )
    return table.assign(
        **{"group": "g", "answered": 80, "converged": True, "reliable": True} | checks
    )


def fit_of(hierarchy, population, converged=True):
    """A fit with these draws of the population's vector, as (chain, draw, place)."""
    count = population.shape[1]
    effects = np.zeros((count, hierarchy.n_people, hierarchy.n_effects))
    statistics = dict.fromkeys(STATISTICS, np.zeros(count))
    chains = [Stretch(States(draws, effects), statistics) for draws in population]
    fit = Posterior.from_draws(hierarchy, chains)
    fit.tree.attrs["converged"] = converged
    return fit
