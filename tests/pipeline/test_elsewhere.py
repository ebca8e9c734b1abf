"""Installed outside the checkout, on a cluster, and in a browser."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from selenium import webdriver
from studies import Study

from flexfit.locations import bundled


def test_run_says_what_to_install_when_there_is_no_conda(tmp_path):
    for tool in ("bash", "dirname", "cksum", "cut", "cat", "head", "uname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        [bundled("run"), "true"],
        env={"PATH": str(tmp_path), "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Install micromamba" in done.stderr


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_runs_a_study_and_is_never_written_to(finished, tmp_path, source):
    home, checkout = tmp_path / "an environment", bundled("")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{checkout.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout], check=True)
        (package,) = tmp_path.glob("*.whl")
    python = home / "bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", package], check=True)
    # The dependencies are borrowed. A plain path does not bring the checkout's editable link.
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])

    def contents():
        return {path: path.stat().st_mtime_ns for path in home.rglob("*")}

    before, study = contents(), tmp_path / "a study"
    subprocess.run([home / "bin/flexfit", "init", study], check=True)
    snakemake = [python, "-m", "snakemake", "--cores", "2"]
    example = subprocess.run(
        [*snakemake, "check"], cwd=study, check=True, capture_output=True, text=True
    )
    assert "Participants: 60" in example.stdout and (study / "profiles/slurm/config.yaml").exists()
    for name in ("trials.csv", "people.csv", "config/config.yaml"):
        shutil.copy(finished.folder / name, study / name)
    # The two sources give the same files, so one whole run shows that they work.
    dry = ["--dry-run"] * (source == "git")
    subprocess.run([*snakemake, *dry], cwd=study, check=True)
    where = [python, "-B", "-c", "import flexfit; print(flexfit.__file__)"]
    assert str(home) in subprocess.check_output(where, cwd=study, text=True)
    assert contents() == before
    if not dry:
        contrasts = (study / "results/tables/contrasts.csv").read_bytes()
        assert contrasts == finished.numbers()["contrasts.csv"]
    assert subprocess.run([home / "bin/flexfit", "init", study]).returncode == 1


MODULE = """
from flexfit.locations import bundled

module learning:
    snakefile: str(bundled("workflow/Snakefile"))
    config: {settings}
    prefix: "ignored"

use rule * from learning as learning_*

rule spoil:
    input: rules.learning_write_report.output.report
    output: touch("spoilt")
    shell: "echo spoilt > trials.csv"

# Like a job on a cluster, a `run` rule reads all the Snakefiles again.
rule after:
    default_target: True
    input: "spoilt", report=rules.learning_write_report.output.report
    output: "copy.html"
    run: shell("cp {{input.report:q}} {{output}}")
"""


def test_as_a_module_of_another_workflow(study):
    shutil.rmtree(study.folder / "config")
    shutil.rmtree(study.folder / "profiles")
    next(study.folder.glob("results/work/scores/*")).unlink()
    next(study.folder.glob("results/work/sections/convergence-*")).unlink()  # which needs it
    (study.folder / "Snakefile").write_text(
        MODULE.format(settings=study.config | {"simulated": False})
    )
    output = study.run()
    assert output.count("Scoring cu") == 1 and "Fitting" not in output
    report = (study.folder / "copy.html").read_text()
    assert "is lower" in report and "Simulated data." not in report


@pytest.mark.slurm
def test_a_cluster_gives_the_same_results(finished, tmp_path):
    study = Study(tmp_path)
    # The test cluster has no accounting database.
    options = "--slurm-status-command squeue --slurm-no-account"
    options += " --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2"
    with study.running("--profile", "profiles/slurm", *options.split()) as run:
        output = run.read_until("has been submitted with SLURM jobid")
        study.config["seed"] = 2  # which the queued jobs must not see
        study.save()
        output += run.finish()
    sections = len(list(tmp_path.glob("results/work/sections/files-*")))
    others = output.count("has been submitted with SLURM jobid") - sections
    assert 3 <= others < 7  # one compile, two fits, and four small jobs that share
    assert study.numbers() == finished.numbers()


@pytest.mark.browser
def test_the_report_in_a_browser(finished):
    assert shutil.which("chromedriver")  # or Selenium would try to download one
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("google-chrome")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.get((finished.folder / "results/report.html").as_uri())
        widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
        assert (
            len(widths) == len(list(finished.folder.glob("results/figures/*.pdf")))
            and min(widths) > 500
        )
        assert browser.find_element("css selector", "h2").text == "Findings"
        for width in (1400, 600):
            browser.set_window_size(width, 900)
            assert browser.execute_script(
                "return document.documentElement.scrollWidth <= innerWidth"
            )
        browser.find_element("link text", "Methods").click()
        assert browser.execute_script("return scrollY") > 1000
        assert browser.get_log("browser") == []
