"""The workflow's jobs: python -m flexfit.pipeline.jobs NAME WORK_FOLDER LOG [ARGUMENT...]

Each reads its inputs, calls the package and writes one file. They import what they need when
they run, since a study has many short jobs.
"""

import json
import logging
import os
import resource
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from flexfit.errors import FlexfitError
from flexfit.files import keep, written_whole
from flexfit.pipeline.work import Work

log = logging.getLogger("flexfit")


def _teller(work: Work, key: str) -> Callable[[str], None]:
    return partial(log.info, "%s: %s", work.jobs["fits"][key]["label"])


def check_study(work: Work, settings: str, manifest_file: str) -> None:
    from flexfit.config.study import Config
    from flexfit.pipeline.manifest import count_fits, manifest
    from flexfit.report.spreadsheets import write_table
    from flexfit.study.loading import load_study

    study = load_study(Config.parse(json.loads(settings), "config"))
    jobs = manifest(study)
    # An old manifest or receipt would vouch for files that are about to be replaced.
    for old in work.folder.glob("manifest-*.json"):
        old.unlink()
    for receipt in work.folder.glob("published-*.json"):
        receipt.replace(receipt.with_name(receipt.name.replace("published", "outdated")))
    tables = study.main.observed_tables() if study.analyses else study.sorting
    for name in jobs["checked_tables"]:
        write_table(tables[name.removesuffix(".csv")], work.folder.parent / "tables" / name)
    keep((study, jobs), work.folder / "study.pickle")
    for name, text in {
        "summary.txt": f"{study.summary}\n{count_fits(jobs)}\n",
        Path(manifest_file).name: json.dumps(jobs),
    }.items():
        with written_whole(work.folder / name) as partial_file:
            partial_file.write_text(text, encoding="utf-8")


def compile_program(work: Work, key: str, output: str) -> None:
    from flexfit.models.compiler import executable
    from flexfit.models.own_rules import try_rule

    model = work.study.models[work.jobs["programs"][key]]
    if key.startswith("play"):
        try_rule(model)
    else:
        executable(model, "fit")
    Path(output).touch()


def fit_model(work: Work, key: str, threads: str, output: str) -> None:
    from flexfit.inference.sampler import fit_hierarchy

    config, tell = work.study.config, _teller(work, key)
    analysis, group, model = work.jobs["fits"][key]["cell"]
    hierarchy = work.study.analyses[analysis].hierarchy(group, model)
    fit = fit_hierarchy(hierarchy, config.sampling, config.seed, int(threads), tell)
    fit.save(Path(output))
    verdict = "converged" if fit.converged else f"DID NOT CONVERGE ({fit.tree.attrs['misses']})"
    tell(f"{verdict} in {fit.tree.attrs['cpu_seconds']:.0f} CPU seconds")


def score_model(work: Work, key: str, output: str) -> None:
    from flexfit.inference.leave_one_out import score_fit

    config = work.study.config
    scores = score_fit(work.fit(key), config.sampling, config.seed, _teller(work, key))
    keep(scores, Path(output))


def predict_choices(work: Work, name: str, output: str, regressor_output: str) -> None:
    from flexfit.config.study import MAIN
    from flexfit.prediction.assessment import assess

    config, (group, model) = work.study.config, work.jobs["predictions"][name]
    fit = work.fit(name.partition("-")[0], [MAIN, group, model])
    assessment = assess(fit, work.study.main.trials(group), config.task, config.seed)
    keep(
        assessment.tables.pop("regressors").assign(converged=fit.converged), Path(regressor_output)
    )
    keep(assessment, Path(output))


def find_optimum(work: Work, key: str, output: str) -> None:
    import pandas as pd

    from flexfit.simulation.optimal import find_optimal, search_schedule

    config, job = work.study.config, work.jobs["optima"][key]
    model = work.study.models[job["model"]]
    fits = {group: work.fit(fit, people=False) for group, fit in job["fits"].items()}
    means = [fit.draws("population_mean").mean(axis=(0, 2)) for fit in fits.values()]
    estimates = pd.DataFrame(means, list(fits), list(model.quantities))[list(model.free)]
    schedule = search_schedule(work.study.main.cohort.trials, config.task)
    tables = find_optimal(model, estimates, schedule, config.seed)
    converged = all(fit.converged for fit in fits.values())
    keep(
        {n: t.assign(model=model.name, converged=converged) for n, t in tables.items()},
        Path(output),
    )


def run_batch(work: Work, name: str, output: str) -> None:
    from flexfit.pipeline.experiments import batch_tables

    keep(batch_tables(work, name), Path(output))


def summarise_validation(work: Work, target: str, output: str) -> None:
    from flexfit.pipeline.experiments import validation_tables

    keep(validation_tables(work, target), Path(output))


def train_networks(work: Work, output: str) -> None:
    from flexfit.card_sorting import networks

    keep(networks.train_networks(work.study.config.seed), Path(output))


def simulate_sessions(work: Work, output: str) -> None:
    from flexfit.card_sorting.simulation import simulate_table

    config = work.study.config
    assert config.card_sorting
    settings = config.card_sorting
    keep(simulate_table(settings.procedure, settings.simulations, config.seed), Path(output))


def write_report(work: Work, receipt: str) -> None:
    from filelock import FileLock

    from flexfit.pipeline.publish import publish

    with FileLock(work.folder / "publishing.lock"):
        publish(work, Path(receipt))


def _usage(seconds: float) -> str:
    own, child = (
        resource.getrusage(whose).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
        for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    cpu = sum(os.times()[:4])
    return (
        f"Took {seconds:.1f} s and {cpu:.1f} CPU s; its largest process held {max(own, child)} MB"
    )


def main(name: str, folder: str, log_file: str, *arguments: str) -> int:
    started = time.monotonic()
    log.setLevel(logging.INFO)
    try:
        log.handlers = [logging.StreamHandler(), logging.FileHandler(log_file, "w", "utf-8")]
        globals()[name](Work(Path(folder)), *arguments)
    except FlexfitError as error:
        log.error("\n%s\n", error)
    except OSError as error:
        free = shutil.disk_usage(folder).free // 2**20
        log.error(
            "\n%s. %s has %d MB free. Mend that and run the same command again.\n",
            error,
            folder,
            free,
        )
    except Exception:
        log.exception("This is a fault in flexfit. Please report it with this log.")
    else:
        with Path(log_file).open("a") as stream:
            print(_usage(time.monotonic() - started), file=stream)
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
