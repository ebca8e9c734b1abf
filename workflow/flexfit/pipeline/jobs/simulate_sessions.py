"""Simulates the card-sorting sessions with which people's indices are compared."""

from pathlib import Path

from flexfit.files import keep
from flexfit.pipeline.work import Work
from flexfit.tasks.card_sorting.simulation import simulate_table


def simulate_sessions(work: Work, sessions: Path) -> None:
    settings, seed = work.study.config.card_sorting, work.study.config.seed
    assert settings
    keep(simulate_table(settings.procedure, settings.simulations, seed), sessions)
