"""How reviewbot starts itself as another process."""

import sys

# -P keeps the checkout off Python's path, because it may hold a package named reviewbot.
SELF = (sys.executable, "-P", "-m", "reviewbot")
