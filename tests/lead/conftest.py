import pytest

from tests.lead.shop import scripted
from tests.support.engine import CART
from tests.support.github_lead import LeadGitHub


@pytest.fixture
def agents(project):
    project.commit({"cart.py": CART, "billing.py": "RATE = 20\n"})
    return scripted(project)


@pytest.fixture
def github(project, agents):
    with LeadGitHub(project) as github:
        project.git("push", "-q", "origin", "main")
        yield github
