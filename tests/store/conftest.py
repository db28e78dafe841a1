import shutil

import pytest
from support import A, C, write_lines

import discolab


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    discolab.build(
        write_lines(folder / "users.txt", [A, C]), folder / "db", pad_to=2000, partitions=2
    )
    return folder / "db"


@pytest.fixture
def db(original, tmp_path):
    """A database of A and C that the test may damage."""
    return shutil.copytree(original, tmp_path / "db")
