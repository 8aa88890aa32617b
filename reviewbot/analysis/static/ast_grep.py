"""Runs one ast-grep rule on one text."""

import re
from typing import Any

from ast_grep_py import SgNode

from reviewbot.analysis.static.rule import Rule
from reviewbot.analysis.syntax import parse


class MatcherError(Exception):
    """ast-grep could not compile or run a rule."""


def search(rule: Rule, text: str, language: str, *, doubtful: bool = False) -> list[SgNode]:
    """The rule's matches, or with `doubtful` only those that its `doubt` matches too."""
    config: Any = rule.matcher
    if doubtful:
        if "doubt" not in rule.document:
            return []
        config = config | {"rule": {"all": [config["rule"], rule.document["doubt"]]}}
    try:
        return parse(text, language).find_all(config)
    except (KeyboardInterrupt, SystemExit):
        raise
    # ast-grep raises plain Exception, and PanicException, which is not even that.
    except BaseException as error:  # noqa: BLE001
        causes = str(error).partition("Stack backtrace:")[0].rpartition("Caused by:")[2]
        raise MatcherError(" ".join(re.sub(r"(?m)^ +\d+: ", "", causes).split())) from None
