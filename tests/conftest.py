import pytest
from hypothesis import settings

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
