import pytest
from support import design_for, phone, write_lines

import discolab


@pytest.fixture
def build(tmp_path):
    def build_with(lines, name="db", **options):
        users = write_lines(tmp_path / "users.txt", map(phone, lines))
        discolab.build(users, tmp_path / name, **design_for(options.get("updates")) | options)
        return tmp_path / name

    return build_with
