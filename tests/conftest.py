import jinja2
import pytest
from hypothesis import settings

from reviewbot.masking.scanner import Scanner
from tests.support.engine import BROKEN_CART, CART, Engine
from tests.support.project import Project, warm_secret_rules
from tests.support.templates import compile_once

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
jinja2.Environment.compile = compile_once

# `make test-fast` runs these files whole, and every other test that needs no repository, browser or real CLI.
FAST_FILES = {"test_review.py", "test_pay_once.py", "test_life.py", "test_released.py", "test_gates.py"}
SLOW_FIXTURES = {"project", "browser"}
# These files build their repositories without the `project` fixture.
SLOW_FILES = {"test_slice.py", "test_oracles.py"}


def pytest_collection_modifyitems(items):
    for item in items:
        is_slow = SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("real_cli")
        if item.path.name in FAST_FILES or not (is_slow or item.path.name in SLOW_FILES):
            item.add_marker("fast")


@pytest.fixture(scope="session")
def secret_rules(request):
    """Compiled secret rules, kept between runs because compiling them takes seconds."""
    return warm_secret_rules(request.config.cache.mkdir("secret-rules"))


@pytest.fixture(scope="session", autouse=True)
def _private_state(tmp_path_factory):
    """Code that runs inside the tests' own process must not write to the developer's home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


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
