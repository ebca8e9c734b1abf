"""Input past each stated limit is refused within the memory of a small machine."""

import os
import resource

import pytest
from studies import Study

HEADER = "participant,arm,choice,outcome\n"


def little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))


def too_many_bytes(path):
    os.truncate(path, 2_000_000_000)


def too_many_rows(path):
    path.write_text(HEADER + "p,a,1,1\n" * 5_000_001)


def too_long_a_run(path):
    path.write_text(HEADER + "p,a,1,1\np,a,2,0\n" * 10_001)


def too_large_a_group(path):
    path.write_text(HEADER + "".join(f"p{i},a,1,1\np{i},a,2,0\n" for i in range(20_001)))


@pytest.mark.parametrize(
    ("spoil", "limit"),
    [
        (too_many_bytes, "limit is 500 MB"),
        (too_many_rows, "over 5,000,000 rows"),
        (too_long_a_run, "20,000"),
        (too_large_a_group, "3 to 20,000"),
    ],
)
def test_input_past_a_limit(tmp_path, spoil, limit):
    study = Study(tmp_path, data={"trials": "trials.csv"})
    del study.config["groups"]
    study.save()
    spoil(tmp_path / "trials.csv")
    # Each of BLAS's threads reserves memory, so their number must not depend on the machine.
    alone = os.environ | {"OMP_NUM_THREADS": "1"}
    output = study.run("check", succeeds=False, preexec_fn=little_memory, env=alone)
    (tmp_path / "trials.csv").unlink()
    assert limit in output and "Traceback" not in output
