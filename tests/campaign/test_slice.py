"""A few trials of the campaign. `python -m benchmarks.campaign` runs it all."""

import pytest

from tests.campaign import background_scenarios, scenarios
from tests.campaign.trials import Campaign


@pytest.mark.parametrize(
    ("scenario", "faults"),
    [
        (scenarios.Diff, ["invented rejection", "full disk"]),
        (scenarios.BlockedPush, ["die"]),
        (scenarios.FirstReview, ["502 after a write"]),
        (background_scenarios.CouncilJob, ["echoed secret"]),
        (scenarios.Fix, ["false fix"]),
        (scenarios.Team, ["kill"]),
        (scenarios.Epic, ["two at once"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_nothing_is_passed_lost_or_leaked_and_the_rerun_recovers(secret_rules, scenario, faults):
    with Campaign("slice", 1, secret_rules, [scenario]) as campaign:
        names = [name for _, _, name, _ in campaign.sweep + campaign.fault_mix]
        for fault in faults:
            result = campaign.trial(names.index(fault), "full")
            assert not result["problems"], result
            # Whether the others strike depends on timing or on the file system.
            assert result["struck"] or fault in ("kill", "two at once", "full disk")
