"""Assembles the two Stan programs around a model's rule, and checks them with stanc."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Literal

from flexfit.errors import FlexfitError
from flexfit.locations import bundled
from flexfit.models.cards import Model

type Program = Literal["fit", "play"]


def cmdstan_home() -> Path:
    home = Path(os.environ.get("CMDSTAN", ""))
    if not (home / "bin" / "stanc").is_file():
        raise FlexfitError(
            "CmdStan was not found. Install it with `micromamba install -c conda-forge "
            "cmdstan=2.39 cxx-compiler clangxx make` and activate that environment, or set "
            "CMDSTAN to the folder of a built CmdStan."
        )
    return home


def sources(model: Model, program: Program) -> dict[str, bytes]:
    """Every file of the program, by name. Ranges and priors are data, so they are not here."""
    shared = [*bundled("stan").glob("*.stan"), *bundled(f"stan/{program}").glob("*.stan")]
    generated = {
        "parameters.stan": [
            f"vector[n_lanes] {name} = lane_parameters[:, {column}];"
            for column, name in enumerate(model.parameters, 1)
        ]
    }
    if program == "play":
        slot = {name: index for index, name in enumerate(model.regressor_names, 1)}
        for moment, expressions in model.regressors:
            generated[f"regressors_{moment}.stan"] = [
                f"regressor_now[{slot[name]}] = {expression};"
                for name, expression in expressions.items()
            ]
    return {
        **{path.name: path.read_bytes() for path in sorted(shared)},
        **{name: "\n".join([*lines, ""]).encode() for name, lines in generated.items()},
        "rule.stan": model.rule.read_bytes(),
    }


def translate(model: Model, program: Program) -> tuple[str, list[str]]:
    """The program as C++, and the rule's vectors that miss Stan's fast memory layout."""
    rule = model.rule.read_text(encoding="utf-8", errors="replace")
    for step in ("choose", "record"):
        if len(re.findall(rf"^\s*#include\s+{step}\.stan", rule, re.MULTILINE)) != 1:
            raise FlexfitError(f"{model.rule}: the trial loop needs one `#include {step}.stan`.")
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in sources(model, program).items():
            Path(scratch, name).write_bytes(content)
        options = ["--O1", "--debug-mem-patterns", "--include-paths=.", "--o=program.hpp"]
        stanc = subprocess.run(
            [cmdstan_home() / "bin" / "stanc", *options, f"--name={program}", "program.stan"],
            cwd=scratch,
            capture_output=True,
            text=True,
        )
        if stanc.returncode:
            raise FlexfitError(_explain(model, stanc.stderr))
        slow = re.findall(r"^(?:vector|matrix|array).* (\w+): AoS$", stanc.stdout, re.MULTILINE)
        return Path(scratch, "program.hpp").read_text(), [n for n in slow if n != "whitened"]


def _explain(model: Model, message: str) -> str:
    message = re.sub(r", included from\s+'[^']*', line \d+, column \d+", "", message)
    message = re.sub(r"'(\./)?rule\.stan'", lambda _: f"'{model.rule}'", message)
    message = re.sub(r"'(\./)?(parameters|regressors)\w*\.stan'", r"the card's \2", message)
    return f"The model {model.name!r} ({model.rule}) is not valid Stan.\n{message.strip()}"
