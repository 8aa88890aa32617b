"""Single keys from the terminal."""

import os
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def keyboard() -> Iterator[int | None]:
    """The terminal's descriptor, or None without one. Standard input may be something else, as in a hook."""
    with ExitStack() as stack:
        terminal = None
        with suppress(OSError, termios.error):
            if sys.stderr.isatty() or sys.stdout.isatty():
                opened = os.open("/dev/tty", os.O_RDONLY)
                stack.callback(os.close, opened)
                if os.tcgetpgrp(opened) == os.getpgrp():  # A background job must not use the terminal.
                    stack.callback(termios.tcsetattr, opened, termios.TCSAFLUSH, termios.tcgetattr(opened))
                    tty.setcbreak(opened)
                    terminal = opened
        yield terminal
