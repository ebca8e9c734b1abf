import copy
import os
import pickle
import shutil

import pytest
from filelock import FileLock
from studies import Study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """One whole run by Snakemake, which all of pytest's workers share."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with FileLock(root / "finished.lock"):
        if not (stored := root / "finished.pickle").exists():
            study = Study(tmp_path_factory.mktemp("finished") / "my study")
            study.output = study.run()
            stored.write_bytes(pickle.dumps(study))
    return pickle.loads(stored.read_bytes())


@pytest.fixture
def study(finished, tmp_path):
    """A copy of the finished study, to edit."""
    own = copy.deepcopy(finished)
    own.folder = shutil.copytree(finished.folder, tmp_path / "my study")
    return own
