"""The supplement's analyses: one best fit per group, and tests on its agents' indices."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.design import strata
from flexfit.analyses.differences import Welch, compare_means, welch
from flexfit.analyses.section import Run
from flexfit.analyses.sorting_fit import fitting
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.tables import labelled_first
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.agent import WholeAgent, trace
from flexfit.tasks.card_sorting.memory import PARAMETERS, silenced
from flexfit.tasks.card_sorting.networks import train_networks
from flexfit.tasks.card_sorting.session import play

RUNNERS_UP = 15


def compute(run: Run) -> SortingReplication:
    loaded, config = run.study.sorting, run.study.config
    assert loaded and config.card_sorting
    samples, search = fitting.group_samples(loaded.group_indices), run.sessions().search
    procedure, rng = config.card_sorting.procedure, np.random.default_rng([config.seed, 2])
    best_fits, best, intact, silent = [], {}, {}, {}
    for group, sample in samples.items():
        errors = fitting.squared_errors(sample, search)
        order = errors.argsort(kind="stable")[:RUNNERS_UP]
        nearest = search.parameters[order]
        best[group] = nearest[0]
        columns = {
            "group": group,
            "parameter": list(PARAMETERS),
            "best": nearest[0],
            "top_low": nearest.min(axis=0),
            "top_high": nearest.max(axis=0),
            "mse": errors[order[0]],
        }
        best_fits.append(pd.DataFrame(columns))
        # Fresh sessions: those that won the search owe part of their fit to luck.
        agents = nearest[:1].repeat(search.sessions, axis=0)
        intact[group] = fitting.Sample.of(play(agents, procedure, rng))
        silent[group] = fitting.Sample.of(play(silenced(agents), procedure, rng))
    levels = loaded.levels(config.groups.by)
    anova, post_hoc = _compare_groups({"data": samples, "model": intact}, levels)
    # One session of the whole agent, where silencing should matter most.
    group = max(best, key=lambda name: best[name][list(PARAMETERS).index("lambda")])
    agent, seed = WholeAgent(train_networks(config.seed)), rng.integers(2**32)
    traces = [
        trace(agent, values, procedure, np.random.default_rng(seed)).assign(speech=speech)
        for speech, values in {"intact": best[group], "silenced": silenced(best[group])}.items()
    ]
    return SortingReplication(
        best_fits=pd.concat(best_fits, ignore_index=True),
        model_vs_data=_compare_sources({"model": intact, "data": samples}),
        silencing_tests=_compare_sources({"silenced": silent, "intact": intact}),
        anova=anova,
        post_hoc=post_hoc,
        memory_traces=labelled_first(pd.concat(traces, ignore_index=True), group=group),
    )


def _stand_in(sample: fitting.Sample, index: int) -> NDArray:
    """Values with the sample's size, mean and SD, which is all that these tests depend on."""
    values = np.linspace(-1, 1, int(sample.n[index]))
    return sample.mean[index] + sample.sd[index] * values / values.std(ddof=1)


def _compare_sources(sources: dict[str, dict[str, fitting.Sample]]) -> pd.DataFrame:
    """Welch tests of the first source minus the second, for each group and index."""
    rows = []
    for group in next(iter(sources.values())):
        pair = {source: samples[group] for source, samples in sources.items()}
        for index, measure in enumerate(INDICES):
            if any(np.isnan(sample.mean[index]) for sample in pair.values()):
                continue
            row = {"group": group, "measure": measure}
            for source, sample in pair.items():
                row |= {f"{source}_mean": sample.mean[index], f"{source}_sd": sample.sd[index]}
            rows.append(row | welch(*(_stand_in(s, index) for s in pair.values()))._asdict())
    return pd.DataFrame(rows)


def _compare_groups(
    sources: dict[str, dict[str, fitting.Sample]], levels: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each factor's levels within each combination of the other factors."""
    keys = ["source", "factor", "within", "measure"]
    design = [
        (factor, within or "all", stratum)
        for factor in levels.columns
        for within, stratum in strata(levels, factor).items()
    ]
    omnibus, post_hoc = [], []
    for source, samples in sources.items():
        for factor, within, stratum in design:
            for index, measure in enumerate(INDICES):
                key = dict(zip(keys, (source, factor, within, measure), strict=True))
                values = {
                    level: _stand_in(samples[group], index)
                    for level, group in stratum.items()
                    if not np.isnan(samples[group].mean[index])
                }
                pairs = list(combinations(values, 2))
                if len(values) > 2:
                    omnibus.append(key | compare_means(list(values.values())))
                for first, second in pairs:
                    test = welch(values[first], values[second])
                    adjusted = {"p_bonferroni": np.minimum(test.p * len(pairs), 1)}
                    pair = {"first": first, "second": second}
                    post_hoc.append(key | pair | test._asdict() | adjusted)
    return (
        pd.DataFrame(omnibus, columns=[*keys, "test", "statistic", "df_effect", "df", "p"]),
        pd.DataFrame(post_hoc, columns=[*keys, "first", "second", *Welch._fields, "p_bonferroni"]),
    )
