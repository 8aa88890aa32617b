from tests.team.conftest import agents, bubblewrap, project  # noqa: F401
