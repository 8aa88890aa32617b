import pytest

from tests.council.scripts import Council


@pytest.fixture
def council(project):
    return Council(project)
