import pytest
from support import phones, write_lines

import discolab


@pytest.fixture
def build(tmp_path):
    def build_with(count=200, name="db", **options):
        users = write_lines(tmp_path / "users.txt", phones(range(count)))
        discolab.build(users, tmp_path / name, **{"partitions": 4} | options)
        return tmp_path / name

    return build_with
