"""The code outside a diff that a reviewer needs in order to judge it."""

from collections import defaultdict
from collections.abc import Sequence

from reviewbot.analysis.context.finder import Finder
from reviewbot.analysis.context.plan import Excerpt, FileContext, Plan
from reviewbot.analysis.context.search import Search
from reviewbot.core.change import Codebase, SourceFile

__all__ = ["Excerpt", "FileContext", "gather"]


def gather(files: Sequence[SourceFile], codebase: Codebase) -> dict[str, FileContext]:
    """Each file's context, by path, from one search of the codebase.

    Pass the whole change: lines that any of its files adds are not offered as excerpts. Apart from that,
    a file's context does not depend on the other files.
    """
    plans = {file.path: Plan(file) for file in files}
    words: dict[str, set[str]] = defaultdict(set)
    for plan in plans.values():
        words[plan.new.language] |= plan.words
    search = Search(codebase, words, {path: plan.new for path, plan in plans.items()})
    finder = Finder(search, {file.path: file.change.added for file in files})
    return {path: plan.context(finder) for path, plan in plans.items()}
