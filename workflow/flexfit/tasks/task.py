"""Which task a group's trials belong to."""

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.tasks.bandits.task import Task


def task_of(trials: Trials, design: TaskDesign | None = None) -> Task:
    return Task(trials, design)
