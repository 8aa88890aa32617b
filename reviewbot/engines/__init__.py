"""The engines that make model calls: one module for each, behind the protocol in `base`."""

import sys

# Importing httpx also loads its optional command line, and so most of rich and Pygments. This skips that.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
