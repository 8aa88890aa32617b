import pytest
from hypothesis import settings

from reviewbot.masking.scanner import Scanner
from tests.support.engine import BROKEN_CART, CART, Engine
from tests.support.project import Project, warm_secret_rules

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def secret_rules(request):
    """Compiled secret rules, kept between runs because compiling them takes seconds."""
    return warm_secret_rules(request.config.cache.mkdir("secret-rules"))


@pytest.fixture
def project(tmp_path, secret_rules):
    """An empty repository on `main`, with a home folder of its own."""
    return Project(tmp_path, secret_rules)


@pytest.fixture
def engine(project):
    """A scripted engine, chosen in the user's settings. It finds nothing until told otherwise."""
    return Engine(project)


@pytest.fixture
def cart(project):
    """The project, on a branch that breaks cart.py."""
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART})
    return project


@pytest.fixture(scope="session")
def scanner(secret_rules):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KF_RULE_CACHE_DIR", str(secret_rules))
        loaded = Scanner()
        loaded.find("")
    return loaded
