"""Runs that are killed, edited under way, or short of disk space."""

import errno
import resource
import signal
import subprocess
import sys
import tempfile
import threading

import pytest
from studies import SHORT, Study

from flexfit.errors import FlexfitError
from flexfit.files import written_whole
from flexfit.models import compiler
from flexfit.pipeline.jobs.fit_model import fit_model
from flexfit.pipeline.plan import memory_mb, minutes
from flexfit.pipeline.script import explain


def without_a_fit(study):
    """So that the next run fits group a again, and nothing else."""
    work = study.plan().work
    work.fit_file(work.jobs["main_fits"]["a", "cu"]).unlink()
    (study.folder / "results/fits/a.cu.nc").unlink()


def test_a_run_that_is_killed_and_then_edited_finishes_with_the_planned_numbers(study, finished):
    without_a_fit(study)
    with study.running("--cores", "1") as run:
        run.read_until("Fitting cu · a")
        run.read_until("cu · a: ")  # the first word from the sampler
    assert "Out of date." in study.report()
    assert "--unlock" in study.run(succeeds=False)
    study.run("--unlock")

    with study.running() as run:
        output = run.read_until("Fitting cu · a")
        run.signal(signal.SIGSTOP)
        # Another cohort is not locked out meanwhile.
        assert "Participants: 12" in study.run("check", "--config", "results=second")
        study.config |= {"seed": 2, "models": ["rw"]}
        study.trials["outcome"] = 1 - study.trials["outcome"]
        study.save()
        run.signal(signal.SIGCONT)
        output += run.finish()
    assert output.count("converged in") == 1 and "Out of date." not in study.report()
    assert study.numbers() == finished.numbers()
    digests = {s.report().split("SHA-256): ")[1][:30] for s in (study, finished)}
    assert len(digests) == 1


def test_an_edit_to_a_measure_file_waits_for_the_next_run(study, monkeypatch):
    study.people.assign(span=range(12)).to_csv(measures := study.folder / "span.csv", index=False)
    study.config["mixed_models"] = {"measure_files": {"file": "span.csv", "measures": ["span"]}}
    plan = study.plan(store=True)
    measures.write_text(measures.read_text().replace(",11\n", ",17\n"))
    with monkeypatch.context() as patched:
        patched.setattr(study, "plan", lambda store: plan)
        study.build()
    means = study.tables()["mixed_model_means"].query("measure == 'span'")["mean"]
    assert list(means) == pytest.approx([2.5, 8.5])
    assert study.lacking() == {"check_study": 1, "make_section": 1, "write_report": 1}


def test_a_build_that_is_killed_leaves_no_broken_program(tmp_path):
    dies = f"""
import os, pathlib
from flexfit.models import compiler
folder = pathlib.Path({str(tmp_path)!r})
compiler._cached(folder, "program", lambda path: (path.write_text("ha"), os.kill(os.getpid(), 9)))
"""
    assert subprocess.run([sys.executable, "-c", dies]).returncode == -9
    built = compiler._cached(tmp_path, "program", lambda path: path.write_text("whole"))
    assert built.read_text() == "whole"


@pytest.fixture
def fit_while(tmp_path, monkeypatch):
    """Runs a fit's job, and calls a function with each chain's process as soon as it starts."""

    def fit(on_chain):
        study, start = Study(tmp_path, groups=("a",), sampling=SHORT), subprocess.Popen.__init__
        del study.config["groups"]

        def started(process, command, *others, **options):
            start(process, command, *others, **options)
            if "method=sample" in command:
                on_chain(process)

        monkeypatch.setattr(subprocess.Popen, "__init__", started)
        plan = study.plan(store=True)
        ((key, job),) = plan.work.jobs["fits"].items()
        plan.work.threads = plan.threads(job, cores=2, attempt=1)
        fit_model(plan.work, key, plan.work.fit_file(key))

    return fit


def test_a_killed_chain_is_reported_and_never_passed_over(fit_while, tmp_path):
    first = threading.Lock()
    with pytest.raises(FlexfitError, match="A chain stopped before it finished"):
        fit_while(lambda chain: first.acquire(blocking=False) and chain.kill())
    assert not list(tmp_path.glob("results/work/fits/*"))


def test_a_single_fit_samples_on_both_cores(fit_while):
    # The first chain goes on only when a second has started. The limit just ends a failing test.
    together, met = threading.Barrier(2, timeout=60), []
    fit_while(lambda chain: met or met.append(together.wait()))
    assert met


def small_files_only():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


@pytest.mark.parametrize("moment", ["sampling", "writing"])
def test_a_disk_that_fills(study, moment):
    (study.folder / "results/report.html").unlink()
    if moment == "sampling":
        without_a_fit(study)
    output = study.run(succeeds=False, preexec_fn=small_files_only)
    assert "run the same command again" in output and "Traceback" not in output
    assert f"The temporary folder, which TMPDIR sets, is {tempfile.gettempdir()}" in output
    assert not list(study.folder.glob("results/**/.partial*"))
    assert set(study.tables()) == {"behaviour", "exclusions", "participant_notes"}
    assert study.lacking()["fit_model"] == (moment == "sampling")


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for error in (OSError(errno.ENOSPC, "full"), FlexfitError("clang: No space left on device")):
        assert f"TMPDIR sets, is {tmp_path}, with " in explain(error, tmp_path / "results")
    assert explain(FlexfitError("A typo."), tmp_path) == "A typo."


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError), written_whole(tmp_path / "table.csv") as partial:
        partial.write_text("ne")
        raise OSError("No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_any_fit_has_the_memory_to_compile_and_a_larger_job_or_a_retry_more(study):
    plan = study.plan()
    small = next(iter(plan.work.jobs["fits"].values()))
    large = small | {"trials": 457_600, "effects": 17_160}
    assert memory_mb(small, 1) > 2048 + 300  # the compiler, and the job that waits for it
    for request in (memory_mb, minutes, lambda job, attempt: plan.threads(job, 2, attempt)):
        assert request(small, 1) < min(request(small, 2), request(large, 1))
