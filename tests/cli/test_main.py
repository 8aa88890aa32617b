"""How a signal or an unexpected error ends the program."""

import sys

import pytest

PROGRAM = """
import signal, sys, time
from reviewbot.cli import main

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def command(**options):
    if sys.argv[1] == "signal in a finalizer":
        Finalized()
        return time.sleep(30)
    try:
        if sys.argv[1] == "signal":
            signal.raise_signal(signal.SIGTERM)
    finally:
        raise ValueError("A library failed.")

main.cli.main = command
main.main()
"""


@pytest.mark.parametrize(
    ("cause", "code", "message"),
    [
        ("signal", 130, "Interrupted.\n"),
        ("signal in a finalizer", 130, "Interrupted.\n"),
        ("bug", 3, "error: internal error"),
    ],
)
def test_a_signal_is_neither_lost_nor_taken_for_a_bug(project, cause, code, message):
    result = project.call(sys.executable, "-c", PROGRAM, cause)
    assert result.code == code and result.err.startswith(message)
