import pytest

from tests.analysis.static.changes import review


@pytest.fixture
def found():
    """Review a change, and give each finding as `rule path:lines`, with `!` after a certain one."""

    def run(old, new, **options):
        result = review(old, new, **options)
        assert result.failures == []
        return [f"{f.rule} {f.place}{'!' if f.certain else ''}" for f in result.findings]

    return run
