import os
from unittest import mock

import pytest

from tests.council.scripts import Council


@pytest.fixture
def council(project):
    return Council(project)


@pytest.fixture
def here(cart, monkeypatch):
    """The cart, with this process in its folder and its environment."""
    monkeypatch.chdir(cart.root)
    with mock.patch.dict(os.environ, cart.env, clear=True):
        yield cart
