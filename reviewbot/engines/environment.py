"""The variables that an agent's process may see."""

import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

_ALWAYS_ALLOWED = (
    *("HOME", "USER", "LOGNAME", "TZ", "LANG", "LANGUAGE", "LC_*", "TMPDIR", "TMP", "TEMP"),
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    # Version managers' shims cannot find the real program without these.
    *("VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "PYENV_ROOT"),
)
# On Linux, a login can live in the desktop's keyring.
KEYRING = ("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")

_FORBIDDEN = re.compile(r"GIT_.*|(.*_)?(GH|GITHUB)_(.*_)?(TOKEN|PAT)(_.*)?", re.IGNORECASE)


def forbidden(name: str) -> bool:
    """Whether the variable is a GitHub token or one of git's, which no setting may pass on."""
    return bool(_FORBIDDEN.fullmatch(name))


def search_path(environ: Mapping[str, str]) -> str:
    """PATH without relative entries, which would find programs in the code under review."""
    folders = environ.get("PATH", "").split(os.pathsep)
    return os.pathsep.join(folder for folder in folders if folder.startswith("/")) or os.defpath


def allowed(environ: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """The variables that every program needs, plus those in `names`, where `*` matches anything."""
    patterns = (*_ALWAYS_ALLOWED, *names)
    kept = {
        name: value for name, value in environ.items() if matches_any(name, patterns) and not forbidden(name)
    }
    return kept | {"PATH": search_path(environ)}


def matches_any(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def listed(environ: Mapping[str, str], *patterns: str) -> str:
    """The matching variables that are set, in a fixed order."""
    return " ".join(
        f"{name}={value}" for name, value in sorted(environ.items()) if value and matches_any(name, patterns)
    )


def switched_on(environ: Mapping[str, str], name: str) -> bool:
    return environ.get(name, "").strip().lower() in ("1", "true", "yes", "on")
