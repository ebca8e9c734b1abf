"""Trains the card-sorting agent's networks."""

from pathlib import Path

from flexfit.files import keep
from flexfit.pipeline.work import Work
from flexfit.tasks.card_sorting import networks


def train_networks(work: Work, trained: Path) -> None:
    keep(networks.train_networks(work.study.config.seed), trained)
