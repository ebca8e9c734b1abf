import copy
import shutil

import pytest
from studies import Study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("finished") / "my study")
    study.output = study.run()
    return study


@pytest.fixture
def study(finished, tmp_path):
    """A copy of the finished study, to edit."""
    own = copy.deepcopy(finished)
    own.folder = shutil.copytree(finished.folder, tmp_path / "my study")
    return own
