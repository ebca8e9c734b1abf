"""How often the findings state an effect in simulated cohorts that have none.

python benchmarks/validation/null_claims.py [COHORTS] [FIRST_SEED]

Each cohort has two groups from one population, two conditions that are alike, and a covariate and
a scale that are related to nothing. Only the generating model is fitted.
"""

import sys
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from scipy.stats import binomtest

from flexfit.analyses.analysis import of_fit
from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.correlations import RankCorrelations
from flexfit.analyses.loading import load_study
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.model_comparison.tables import headlines
from flexfit.analyses.parameters import Estimates, Parameters
from flexfit.analyses.parameters.estimates import estimate_tables
from flexfit.analyses.parameters.tables import effects
from flexfit.analyses.section import Section
from flexfit.analyses.study import Study
from flexfit.config.simulation import Simulation
from flexfit.config.study import Config
from flexfit.inference.cohorts import as_files, simulate_cohort
from flexfit.inference.sampler import fit_hierarchy
from flexfit.pipeline.sections import chapter
from flexfit.tables import NO_TABLE

SIZES = [(15, 15), (10, 20)]  # taken in turn
GROUP = {
    "model": "cu",
    # The typically developing children of Crawley et al. (2020).
    "parameters": {
        "eta": {"mean": 0.193, "sd": 0.087},
        "beta": {"mean": 1.202, "sd": 0.892},
        "alpha": {"mean": -0.042, "sd": 0.153},
    },
    "scores": {"iq": {"mean": 100, "sd": 15}, "symptoms": {"mean": 8, "sd": 6, "min": 0}},
}
CONFIG = {
    "data": {
        "trials": "trials.csv",
        "participants": "participants.csv",
        "columns": {"condition": "condition"},
    },
    "groups": {"by": ["arm"], "contrast": {"arm": ["a", "b"]}},
    "models": ["cu"],
    "covariates": ["iq"],
    "correlations": {"scales": ["symptoms"]},
    "sampling": {"draws": 500},
}


@dataclass
class Sections:
    """As much of a run as the findings read."""

    study: Study
    done: dict[type, Any] = field(default_factory=dict)

    def section(self, kind: type) -> Any:
        return self.done[kind]

    def has(self, kind: type) -> bool:
        return kind in self.done

    def add(self, kind: type[Section], **tables: pd.DataFrame) -> None:
        self.done[kind] = kind(**dict.fromkeys(kind.model_fields, NO_TABLE) | tables)


def null_study(seed: int) -> Study:
    sizes = zip("ab", SIZES[seed % len(SIZES)], strict=True)
    design = {
        "seed": seed,
        "task": {"trials": 40, "reversals_after": 20},
        "conditions": ["on", "off"],
        "groups": [GROUP | {"labels": {"arm": arm}, "size": size} for arm, size in sizes],
    }
    with TemporaryDirectory() as folder, chdir(folder):
        for name, table in as_files(simulate_cohort(Simulation.parse(design, "design"))).items():
            table.to_csv(f"{name}.csv", index=False)
        return load_study(Config.parse(CONFIG, "config"))


def claims(seed: int) -> tuple[list[str], bool]:
    """The sections that state an effect, and whether both fits converged."""
    run: Any = Sections(study := null_study(seed))
    analysis = study.main
    fits = {
        (group, "cu"): fit_hierarchy(analysis.hierarchy(group, "cu"), study.config.sampling, seed)
        for group in analysis.sizes.index
    }
    # A single model is headlined whatever its score, so none is computed.
    people = analysis.cohort.participants["group"].reset_index()
    unscored = people.assign(model="cu", elpd=0.0, converged=True, reliable=True)
    run.add(ModelComparison, **dict(headlines(unscored, analysis)))
    estimates = Estimates.stack(
        estimate_tables(fit).map(partial(of_fit, cell=cell, converged=fit.converged))
        for cell, fit in fits.items()
    )
    run.add(Parameters, **dict(estimates), **dict(effects(analysis, fits)))
    for kind in (Behaviour, RankCorrelations):
        run.done[kind] = import_module(f"{kind.__module__}.tables").compute(run)
    claiming = [
        kind.name()
        for kind, section in run.done.items()
        if any(finding.kind == "effect" for finding in chapter(section, run).findings)
    ]
    return claiming, all(fit.converged for fit in fits.values())


def main(cohorts: int = 100, first_seed: int = 0) -> None:
    counts: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + cohorts):
        claiming, converged = claims(seed)
        counts.update([*claiming, *["any"] * bool(claiming), *["unconverged"] * (not converged)])
        print(
            f"seed {seed}: claims in {claiming}; converged: {converged}",
            flush=True,
        )
    low, high = binomtest(counts["any"], cohorts).proportion_ci()
    print(f"{counts['any']} of {cohorts} claim an effect (95% CI {low:.1%} to {high:.1%})")
    print(dict(counts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
