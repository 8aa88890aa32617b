"""Runs a command in a network namespace in which the stand-in model is the only thing to reach.

As a program, this is the part inside: it hands a listening socket out, then becomes the command.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from functools import cache

PORT = 8471
URL = f"http://127.0.0.1:{PORT}"
UNSHARE = ["/usr/bin/unshare", "--map-root-user", "--net"]


@cache
def available():
    return (
        os.access(UNSHARE[0], os.X_OK)
        and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0
    )


def run_isolated(argv, server, *, cwd, env, stdin=""):
    """Runs `argv` with only `server`, a `ModelServer` not yet entered. Returns code, output and errors."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        child = subprocess.Popen(
            [*UNSHARE, sys.executable, "-I", "-S", __file__, str(theirs.fileno()), *map(str, argv)],
            cwd=cwd,
            env=env,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        theirs.close()
        _, sockets, _, _ = socket.recv_fds(ours, 1, 1)
    with child:
        assert sockets, child.communicate()
        server.socket.close()
        server.socket = socket.socket(fileno=sockets[0])
        with server:
            try:
                out, err = child.communicate(stdin, timeout=120)
            finally:
                child.kill()
    return child.returncode, out, err


if __name__ == "__main__":
    with socket.socket() as listener, socket.socket(fileno=int(sys.argv[1])) as parent:
        SIOCSIFFLAGS, IFF_UP = 0x8914, 1
        fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        listener.bind(("127.0.0.1", PORT))
        listener.listen(64)
        socket.send_fds(parent, [b"s"], [listener.fileno()])
    os.execv(sys.argv[2], sys.argv[2:])
