"""The variable that switches the models off in every hook."""

import os


def skip_requested() -> bool:
    return os.environ.get("REVIEWBOT_SKIP", "").lower() not in ("", "0", "false", "no")
