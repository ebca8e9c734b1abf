import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from studies import SNAKEMAKE, Study

from flexfit.files import written_whole
from flexfit.models.compiler import _toolchain_folder
from flexfit.pipeline.plan import memory_mb, minutes, plan_run


def start(study, *arguments, **options):
    log = (study.folder / f"run{len(arguments)}.log").open("w")
    return subprocess.Popen(
        [*SNAKEMAKE, *arguments],
        cwd=study.folder,
        stdout=log,
        stderr=log,
        start_new_session=True,
        **options,
    )


def wait_for(run, found):
    while run.poll() is None:
        if result := found():
            return result
        time.sleep(0.005)
    pytest.fail("The run ended first.")


def children(run, prefix, argument=""):
    try:
        return [
            process
            for process in psutil.Process(run.pid).children(recursive=True)
            if process.name().startswith(prefix) and argument in " ".join(process.cmdline())
        ]
    except psutil.NoSuchProcess:
        return []


def frozen_chain(run):
    """A chain that is stopped, so that it cannot finish before it is killed."""
    with suppress(psutil.NoSuchProcess):
        for chain in children(run, "fit-", "method=sample"):
            chain.suspend()
            while (status := chain.status()) != psutil.STATUS_ZOMBIE:
                if status == psutil.STATUS_STOPPED:
                    return chain
    return None


def kill_and_resume(study, run, **options):
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    assert "--unlock" in study.run(succeeds=False, **options)
    study.run("--unlock", **options)
    return study.run(**options)


@pytest.mark.parametrize("moment", ["fit", "write"])
def test_a_killed_run_finishes_with_the_same_numbers(finished, tmp_path, moment):
    study, results = Study(tmp_path), tmp_path / "results"
    run = start(study, "--cores", "1")
    if moment == "fit":
        wait_for(run, lambda: list(results.glob("work/fits/[!.]*.nc")) and children(run, "fit-"))
    else:
        wait_for(run, lambda: list(results.glob("figures/.partial*")))
    done = {path: path.read_bytes() for path in results.glob("work/fits/[!.]*.nc")}
    output = kill_and_resume(study, run)
    assert output.count("converged in") == 2 - len(done)
    assert study.numbers() == finished.numbers()
    assert not list(results.glob("[tf]*/.partial*"))


def test_a_run_killed_while_compiling_leaves_no_broken_program(finished, tmp_path):
    own = tmp_path / "cache"
    folder, wanted = _toolchain_folder(), shutil.ignore_patterns("play-*", ".*", "*.lock")
    shutil.copytree(folder, own / folder.name, ignore=wanted, copy_function=os.symlink)
    study, options = Study(tmp_path / "study"), {"env": os.environ | {"FLEXFIT_CACHE": str(own)}}
    run = start(study, **options)
    wait_for(
        run,
        lambda: (
            list(own.glob("*/play-*.lock")) and children(run, ("clang", "cc1plus"), "program.cpp")
        ),
    )
    assert "Compiling the play program" in kill_and_resume(study, run, **options)
    assert study.numbers() == finished.numbers()


def test_a_killed_chain_is_reported_and_never_passed_over(finished, tmp_path):
    study = Study(tmp_path)
    run = start(study)
    wait_for(run, lambda: frozen_chain(run)).kill()
    assert run.wait() != 0
    assert "A chain stopped before it finished" in (tmp_path / "run0.log").read_text()
    study.run()
    assert study.numbers() == finished.numbers()


def test_a_single_fit_samples_on_both_cores(tmp_path):
    study = Study(tmp_path, groups=("a",))
    del study.config["groups"]
    study.config["sampling"] = {"draws": 2000}
    study.save()
    run = start(study)
    wait_for(run, lambda: len(children(run, "fit-", "method=sample")) == 2)
    assert run.wait() == 0


def small_files_only():
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))


def test_a_disk_that_fills_while_sampling(finished, tmp_path):
    study = Study(tmp_path)
    output = study.run(succeeds=False, preexec_fn=small_files_only)
    assert "run the same command again" in output and "Traceback" not in output
    assert not list(tmp_path.glob("results/work/fits/*"))
    study.run()
    assert study.numbers() == finished.numbers()


def test_a_disk_that_fills_while_writing(study, finished):
    for name in ("report.html", "fits/a.cu.nc"):
        (study.folder / "results" / name).unlink()
    output = study.run(succeeds=False, preexec_fn=small_files_only)
    assert "run the same command again" in output and "Traceback" not in output
    assert not list((study.folder / "results").rglob(".partial*"))
    assert not (study.folder / "results/fits/a.cu.nc").exists()
    assert "converged in" not in study.run()
    assert (
        study.numbers() == finished.numbers() and (study.folder / "results/fits/a.cu.nc").exists()
    )


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError), written_whole(tmp_path / "table.csv") as partial:
        partial.write_text("ne")
        raise OSError("No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_larger_job_and_a_retry_ask_for_more(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    plan = plan_run([], {})
    small = next(iter(plan.manifest["fits"].values()))
    large = small | {"trials": 457_600, "effects": 17_160}
    for request in (memory_mb, minutes, lambda job, attempt: plan.threads(job, 2, attempt)):
        assert request(small, 1) < min(request(small, 2), request(large, 1))


def test_two_cohorts_run_side_by_side(finished, tmp_path):
    study = Study(tmp_path)
    second = start(study, "--config", "results=second", "seed=2")
    study.run()
    assert second.wait() == 0
    assert study.numbers() == finished.numbers() != study.numbers("second")
