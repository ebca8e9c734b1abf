"""What the agent sees and remembers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.section import Figures, Run
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.report.style import PAGE_WIDTH, colours, legend
from flexfit.tasks.card_sorting import cards
from flexfit.tasks.card_sorting.agent import reconstruct
from flexfit.tasks.card_sorting.networks import Networks, train_networks

_SHOWN_CARDS = np.array([*cards.TARGETS, 8, 30, 51, 13, 38, 57], dtype=np.uint8)


def draw(section: SortingReplication, run: Run) -> Figures:
    yield "reconstructions", _reconstructions(train_networks(run.study.config.seed))
    yield "memory_traces", _memory_traces(section.memory_traces)


def _reconstructions(networks: Networks) -> Figure:
    images = cards.render()[_SHOWN_CARDS]
    rows = {"Card seen": images} | {
        f"Under the\n{rule} rule": reconstruct(networks, images, selected)
        for rule, selected in zip(cards.RULES, np.eye(3), strict=True)
    }
    figure = Figure(figsize=(PAGE_WIDTH, 3.2), layout="constrained")
    grid = figure.subplots(len(rows), len(images), subplot_kw={"xticks": [], "yticks": []})
    for axes, (label, row) in zip(grid, rows.items(), strict=True):
        axes[0].set_ylabel(label, rotation=0, ha="right", va="center")
        for panel, image in zip(axes, row, strict=True):
            panel.imshow(image, interpolation="nearest")
    for panel, card in zip(grid[0], cards.attributes(_SHOWN_CARDS).T, strict=True):
        words = (names[i] for names, i in zip(cards.ATTRIBUTES.values(), card, strict=True))
        panel.set_title("\n".join(words).replace("medium", "med."), fontsize=7)
    return figure


def _memory_traces(traces: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 4), layout="constrained")
    axes, colour = figure.subplots(2, sharex=True), colours(cards.RULES)
    for panel, (speech, session) in zip(axes, traces.groupby("speech", sort=False), strict=True):
        for _, block in session.groupby((session.rule != session.rule.shift()).cumsum()):
            start, end, rule = block.trial.min() - 0.5, block.trial.max() + 0.5, block.rule.iloc[0]
            panel.axvspan(start, end, color=colour[rule], alpha=0.1, lw=0)
            if len(block) > 5:
                panel.text((start + end) / 2, 1.07, rule, ha="center", fontsize=7)
        for rule, dashes in zip(cards.RULES, ("-", "--", ":"), strict=True):
            label = f"{rule.capitalize()} unit"
            panel.plot(session.trial, session[rule], dashes, color=colour[rule], label=label)
        errors = session.trial[~session.correct]
        panel.plot(errors, np.full(len(errors), -0.08), "kx", ms=3, label="Error")
        panel.set_title(f"Inner speech {speech}: {len(errors)} errors", loc="left")
        panel.set(ylabel="Working memory", ylim=(-0.15, 1.2), yticks=[0, 0.5, 1])
    axes[-1].set(xlabel="Card (shading: the rule in force)", xlim=(0.5, traces.trial.max() + 0.5))
    legend(figure)
    return figure
