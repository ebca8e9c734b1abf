"""Which models were fitted to whom, with their equations and priors. It has text and no job."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.study import Study
from flexfit.config.models import ModelChoice
from flexfit.models.cards import Model
from flexfit.models.typeset import typeset


class FittedModels(Section):
    @staticmethod
    def equations(model: Model) -> dict[str, list[tuple[str, str]]]:
        return typeset(model)

    @staticmethod
    def constraints(model: Model, entry: ModelChoice) -> list[str]:
        """How the config narrows the model's card."""
        held = []
        for name, change in entry.parameters.items():
            if change.same_as:
                held.append(f"{name} was the same as {change.same_as}")
            elif change.fixed is not None and name in model.parameters:
                held.append(f"{model.parameters[name].symbol} was fixed at {change.fixed:g}")
        return held

    @staticmethod
    def parameters(model: Model, has_slopes: bool) -> pd.DataFrame:
        rows = []
        for name, p in model.parameters.items():
            meaning = ": ".join(filter(None, [p.meaning, p.explanation]))
            row = {"parameter": f"{p.symbol} ({name})", "meaning": meaning}
            if p.fixed is not None:
                rows.append(row | {"range": f"fixed at {p.fixed:g}"})
                continue
            row["range"] = "{:g} to {:g}".format(*p.range)
            row["prior on μ"] = f"N({p.mu_location:g}, {p.mu_scale:g})"
            row["prior on σ"] = f"half-N(0, {p.sigma_scale:g})"
            rows.append(row | {"prior on slopes": f"N(0, {p.slope_scale:g})"})
        return pd.DataFrame(rows).drop(columns=[] if has_slopes else "prior on slopes")

    @classmethod
    def applies(cls, study: Study) -> bool:
        return bool(study.models)
