"""Runs each measurement in a process of its own, pinned to one core."""

import multiprocessing
import os
from collections.abc import Callable
from typing import Any


def _pinned(function: Callable[[Any], Any], task: Any, cores: Any) -> Any:
    core = cores.get()
    try:
        os.sched_setaffinity(0, {core})
        return function(task)
    finally:
        cores.put(core)


def each_on_a_core[T, R](function: Callable[[T], R], tasks: list[T], workers: int) -> list[R]:
    os.environ["OMP_NUM_THREADS"] = "1"
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(workers, maxtasksperchild=1) as pool:
        cores = manager.Queue()
        for core in sorted(os.sched_getaffinity(0))[:workers]:
            cores.put(core)
        return pool.starmap(_pinned, [(function, task, cores) for task in tasks], chunksize=1)
