"""The macOS sandbox: a Seatbelt profile, and the folders that stand in for those which Linux mounts."""

import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path

PROGRAM = "/usr/bin/sandbox-exec"
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/opt", "/nix/store", "/System/Library", "/System/Volumes/Preboot", "/Library",
    "/Applications", "/private/etc", "/private/var/db", "/private/var/select", "/dev",
)  # fmt: skip
# The first looks up users. The second tells xcrun, clang, Swift and Java where their temporary files go.
_SERVICES = ("com.apple.system.opendirectoryd.libinfo", "com.apple.bsd.dirhelper")
_NETWORK_SERVICES = ("com.apple.trustd.agent", "com.apple.SystemConfiguration.DNSConfiguration")


def private_home(folder: Path, home: Path, visible: Iterable[Path]) -> Path:
    """Makes a writable home, with a link to each path of the real home that the command may see."""
    folder.mkdir()
    linked: list[Path] = []
    for path in sorted(visible):
        if home in path.parents and not any(map(path.is_relative_to, linked)):
            link = folder / path.relative_to(home)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
            linked.append(path)
    return folder


def confinement(
    writable: Sequence[Path], readable: Sequence[Path], protected: Path, *, network: bool
) -> tuple[list[str], dict[str, str]]:
    """The sandbox's arguments and variables. Paths are parameters, so that none can alter the profile."""
    paths = [*writable, *map(Path, _SYSTEM), *readable, protected]
    places = [f'(subpath (param "P{number}"))' for number in range(len(paths))]
    own = " ".join(places[: len(writable)])
    # With this suffix, dirhelper names subfolders of the user's temporary and cache folders. The folders
    # themselves stay closed, because programs outside the sandbox trust what is in them.
    suffix = f"reviewbot-{secrets.token_hex(6)}"
    temporary = f'(regex #"^/private/var/folders/[^/]+/[^/]+/[TC0]/{suffix}(/|$)")'
    hosts = "*" if network else "localhost"
    services = (*_SERVICES, *(_NETWORK_SERVICES if network else ()))
    rules = [
        "(version 1)",
        "(deny default)",
        "(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)",
        "(allow signal process-info* (target same-sandbox))",
        *(f'(allow mach-lookup (global-name "{name}"))' for name in services),
        f'(allow file-read* file-map-executable (literal "/") {temporary} {" ".join(places)})',
        f'(allow file-write* (literal "/dev/null") (subpath "/dev/fd") {temporary} {own})',
        f"(deny file-write* {places[-1]})",
        f'(allow network-bind network-inbound (local ip "{hosts}:*"))',
        f'(allow network-outbound (remote ip "{hosts}:*"))',
    ]
    if network:
        rules += [
            '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
            "(allow system-socket)",
        ]
    values = (f"-DP{number}={path.resolve()}" for number, path in enumerate(paths))
    return [PROGRAM, "-p", "\n".join(rules), *values, "--"], {"DIRHELPER_USER_DIR_SUFFIX": suffix}
