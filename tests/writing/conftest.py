from tests.team.conftest import agents, bubblewrap  # noqa: F401
