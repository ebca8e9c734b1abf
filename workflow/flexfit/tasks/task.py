"""Which task a group's trials belong to."""

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.tasks.bandits.task import Task
from flexfit.tasks.card_sorting.task import SortingTask


def task_of(trials: Trials, design: TaskDesign | None = None) -> Task:
    return SortingTask(trials) if trials.procedure else Task(trials, design)
