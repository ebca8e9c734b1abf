"""Runs stretches of a Markov chain with CmdStan's No-U-Turn sampler."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from flexfit.errors import FlexfitError
from flexfit.inference.density import Density, States
from flexfit.models.compiler import sampler

# The first columns of CmdStan's output, by ArviZ's names.
STATISTICS = ("lp", "acceptance_rate", "step_size", "tree_depth", "n_steps", "diverging", "energy")


@dataclass(frozen=True)
class Stretch:
    states: States
    statistics: dict[str, NDArray]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, draws: slice) -> Stretch:
        return Stretch(self.states[draws], {n: a[draws] for n, a in self.statistics.items()})

    def compact(self) -> Stretch:
        """A copy in half the memory."""
        states = States(self.states.population.copy(), self.states.effects.astype(np.float32))
        return Stretch(states, self.statistics)

    @classmethod
    def joined(cls, parts: list[Stretch]) -> Stretch:
        statistics = {n: np.concatenate([p.statistics[n] for p in parts]) for n in STATISTICS}
        return cls(States.joined([part.states for part in parts]), statistics)


def _json(**data: object) -> bytes:
    return orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)


class Runner:
    """CmdStan is called directly: a short stretch takes less time than cmdstanpy's own checks."""

    def __init__(self, density: Density, scratch: Path) -> None:
        self.density, self._folder = density, Path(tempfile.mkdtemp(dir=scratch))
        (self._folder / "model.so").symlink_to(density.hierarchy.likelihood.library)
        numbers = density.numbers
        data = _json(n_variables=density.size, n_numbers=len(numbers), numbers=numbers)
        (self._folder / "data.json").write_bytes(data)

    def run(
        self,
        start: States,
        count: int,
        step_size: float,
        max_depth: int,
        rng: np.random.Generator,
        adapt_delta: float = 0,
    ) -> Stretch:
        """`count` draws after `start`. With `adapt_delta` they are warm-up, which tunes the step
        size, and one more draw has the tuned step."""
        seed = rng.integers(2**31)
        init, output = (self._folder / f"chain{seed}.{suffix}" for suffix in ("json", "csv"))
        init.write_bytes(_json(point=np.ascontiguousarray(self.density.points(start)[0])))
        lengths = f"num_warmup=0 num_samples={count} adapt engaged=0"
        if adapt_delta:
            lengths = f"num_warmup={count} num_samples=1 save_warmup=1 adapt delta={adapt_delta}"
        arguments = (
            f"method=sample {lengths} algorithm=hmc engine=nuts max_depth={max_depth} "
            f"metric=unit_e stepsize={step_size} data file=data.json init={init.name} "
            f"random seed={seed} output file={output.name} refresh=0 sig_figs=7"
        )
        done = subprocess.run(
            [sampler(), *arguments.split()], cwd=self._folder, capture_output=True, text=True
        )
        text = output.read_bytes() if output.exists() else b""
        init.unlink()
        output.unlink(missing_ok=True)
        if done.returncode or b"(Total)" not in text[-200:]:
            said = " ".join(done.stderr.splitlines()[-3:]) or "nothing"
            raise FlexfitError(
                "A chain stopped before it finished. If it was killed, or ran out of memory or of "
                f"space in {tempfile.gettempdir()}, mend that and run the same command again. "
                f"Stan said: {said}"
            )
        rows = np.loadtxt(
            [row for row in text.splitlines() if row[:1] not in b"#l"], delimiter=",", ndmin=2
        )
        statistics, points = np.hsplit(rows, [len(STATISTICS)])
        return Stretch(
            self.density.states(points), dict(zip(STATISTICS, statistics.T.copy(), strict=True))
        )
