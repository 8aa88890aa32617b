"""A change held in memory, as the static reviewer gets it."""

from reviewbot.analysis.static import check
from reviewbot.storage.library import Library
from tests.analysis.sources import Tree, source


def review(old, new, *, rules=None, language="en", renames=None, **options):
    """`new` holds the changed files, with None for a deleted one. `renames` maps new paths to old ones."""
    renames = renames or {}
    files = [source(path, new[path], old.get(renames.get(path, path)), renames.get(path)) for path in new]
    tree = {
        path: text for path, text in (old | new).items() if text is not None and path not in renames.values()
    }
    return check(files, Tree(tree), Library(rules), language, **options)
