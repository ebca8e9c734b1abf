from types import SimpleNamespace

import made_up
import numpy as np
import pandas as pd
import pytest

from flexfit.analyses.analysis import Analysis
from flexfit.analyses.study import Study
from flexfit.config.data import Groups
from flexfit.config.study import MAIN, Config
from flexfit.data.cohort import Cohort
from flexfit.models.cards import load_model
from flexfit.tasks.bandits.measures import Measured

AGE = "age <b>'group'"


def simulate_study(sizes=None, conditions=None, seed=0):
    """Simulated people and result tables, with awkward names. Cases win-stay 0.1 less."""
    rng = np.random.default_rng(seed)
    sizes = sizes or {"case/NA": 40, "case/old": 30, "control/NA": 25, "control/old": 35}
    group = pd.Series(np.repeat(list(sizes), list(sizes.values())))
    group.index = pd.Index([f"{i:03}" for i in range(len(group))], name="participant")
    n, trait = len(group), pd.Series(rng.normal(size=len(group)), group.index)
    people = pd.DataFrame(
        {
            "group": group,
            "diagnosis": group.str.split("/").str[0],
            AGE: group.str.split("/").str[1],
            "site": rng.choice(list("abcd"), n),
            "sex": rng.choice(["f", "m"], n),
            "full IQ": rng.normal(100, 15, n).round(),
            "<script>": (20 + 5 * trait + rng.normal(0, 2, n)).round(),
        }
    ).astype(str)
    rows = group.rename("group").reset_index()
    levels = pd.DataFrame()
    if conditions:
        levels = pd.MultiIndex.from_product(conditions.values(), names=conditions).to_frame()
        levels.index = ["/".join(cell) for cell in levels.index]
        rows = rows.merge(pd.Series(levels.index, name="condition"), how="cross")

    def noisy(mean, slope=0.05):
        return mean + slope * trait[rows.participant].to_numpy() + rng.normal(0, 0.04, len(rows))

    case = rows.group.str.startswith("case")
    behaviour = rows.assign(
        accuracy=noisy(0.7), win_stay=noisy(0.8 - 0.1 * case), lose_shift=noisy(0.5, 0)
    )
    phases = [("acquisition", 0.75), ("reversal", 0.65)]
    means = [("eta_rew", 0.5 - 0.1 * case, 0.05), ("eta_pun", 0.3, 0.02), ("beta", 3, 0)]
    by = ["diagnosis", AGE]
    trials = rows.assign(rt=rng.uniform(0.3, 1, len(rows)), choice=1.0, correct_option=1.0)
    made = SimpleNamespace(
        cohort=Cohort(trials if conditions else trials.assign(condition=""), people, levels, by=by),
        groups=Groups(by=by, contrast={"diagnosis": ["control", "case"]}),
        people=people,
        age=AGE,
        behaviour=behaviour,
        phases=pd.concat([rows.assign(phase=p, accuracy=noisy(m)) for p, m in phases]),
        estimates=pd.concat(
            [
                rows.assign(model="m", parameter=p, mean=noisy(m, s), sd=0.1, converged=True)
                for p, m, s in means
            ],
            ignore_index=True,
        ),
        headline=dict.fromkeys(sizes, "m"),
    )

    def whole(**settings):
        models = {"m": load_model({"name": "m", "base": "rp"})}
        analysis = Analysis(made.cohort, made.groups, models, [])
        vars(analysis)["measured"] = Measured(behaviour=made.behaviour, phase_accuracy=made.phases)
        return Study(Config(task=made_up.TASK, **settings), "", models, {MAIN: analysis})

    made.whole = whole
    return made


@pytest.fixture
def make_study():
    return simulate_study


@pytest.fixture
def study():
    return simulate_study()


@pytest.fixture
def repeated():
    return simulate_study(conditions={"feedback": ["social", "own", "plain"]})
