from contextlib import closing

import pytest

from tests.support.team import Team


@pytest.fixture
def team(tmp_path, postgres):
    with closing(Team(tmp_path, postgres.create())) as team:
        yield team
