"""The `flexfit` command. Analyses themselves run through `snakemake`."""

import argparse
import filecmp
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from flexfit import __version__
from flexfit.errors import FlexfitError
from flexfit.locations import bundled

SNAKEFILE = """\
from flexfit.locations import bundled


workflow.include(bundled("workflow/Snakefile"), overwrite_default_target=True)
"""


def init(folder: Path) -> None:
    """Write a study folder with the example, ready for `snakemake --cores N`."""
    sources = [
        bundled("config/config.yaml"),
        bundled("config/README.md"),
        *bundled("data/example").iterdir(),
        *bundled("profiles").glob("*/config.yaml"),
    ]
    copies = {folder / source.relative_to(bundled("")): source for source in sources}
    if existing := [path for path in (*copies, folder / "Snakefile") if path.exists()]:
        raise FlexfitError(f"{existing[0]} exists, and nothing was written. Choose a new folder.")
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    (folder / "Snakefile").write_text(SNAKEFILE)
    print(f"Run `snakemake --cores 2` in {folder}, then edit config/config.yaml for your cohort.")


def simulate(design_file: Path) -> None:
    """Write a simulated cohort beside the YAML file that describes it."""
    from flexfit.config.section import read_yaml
    from flexfit.config.simulation import Simulation
    from flexfit.inference.cohorts import as_files, simulate_cohort
    from flexfit.report.spreadsheets import write_table

    design = Simulation.parse(read_yaml(design_file), str(design_file))
    with tempfile.TemporaryDirectory() as scratch:
        copies = {
            design_file.parent / f"simulated_{name}.csv": write_table(table, Path(scratch, name))
            for name, table in as_files(simulate_cohort(design)).items()
        }
        for target, source in copies.items():
            if target.exists() and not filecmp.cmp(source, target, shallow=False):
                raise FlexfitError(f"{target} holds other data. Move or delete it first.")
        for target, source in copies.items():
            print(shutil.copyfile(source, target))


def show(model: str, options: int) -> None:
    """Print a model as an ordinary Stan program, which runs with CmdStan alone."""
    from flexfit.config.models import ModelChoice
    from flexfit.models.cards import load_models
    from flexfit.models.plain import plain_program

    choices = [{"name": model}]
    if own := re.fullmatch(r"(.+\.ya?ml)(\+.+)?", model):
        choices = [{"name": "card", "card": own[1]}]
        choices += [{"name": f"card{own[2]}"}] if own[2] else []
    listed = [ModelChoice.parse(choice, "MODEL") for choice in choices]
    *_, shown = load_models(listed, options).values()
    print(plain_program(shown), end="")


def main() -> None:
    parser = argparse.ArgumentParser(prog="flexfit", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True)

    def add(command: Callable[..., None]) -> argparse.ArgumentParser:
        subparser = commands.add_parser(command.__name__, help=command.__doc__)
        subparser.set_defaults(command=command)
        return subparser

    add(init).add_argument("folder", metavar="DIR", type=Path)
    add(simulate).add_argument("design_file", metavar="DESIGN.yaml", type=Path)
    showing = add(show)
    showing.add_argument("model", metavar="MODEL", help="such as ewa, rp+stickiness or mine.yaml")
    showing.add_argument("--options", type=int, choices=range(2, 9), default=2, help="2 by default")
    arguments = vars(parser.parse_args())
    try:
        arguments.pop("command")(**arguments)
    except (FlexfitError, OSError) as error:
        sys.exit(str(error))
