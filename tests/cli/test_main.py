"""How an unexpected error ends the program."""

import sys

import pytest

PROGRAM = """
import signal, sys
from reviewbot.cli import main

def command(**options):
    try:
        if sys.argv[1] == "signal":
            signal.raise_signal(signal.SIGTERM)
    finally:
        raise ValueError("A library failed.")

main.cli.main = command
main.main()
"""


@pytest.mark.parametrize(
    ("cause", "code", "message"), [("signal", 130, "Interrupted.\n"), ("bug", 3, "error: internal error")]
)
def test_an_error_is_a_bug_unless_a_signal_caused_it(project, cause, code, message):
    result = project.call(sys.executable, "-c", PROGRAM, cause)
    assert result.code == code and result.err.startswith(message)
