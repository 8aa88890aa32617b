"""Which hosts are GitHub's, and which host an address really stands for."""

import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

GITHUB = "github.com"

# Other forges, by their public hosts and by the names that people give to their own servers.
_OTHER_FORGES = {
    "GitLab": r"(.+\.)?gitlab[.-].+",
    "Bitbucket": r"(.+\.)?bitbucket[.-].+",
    "Azure DevOps": r"(ssh\.)?dev\.azure\.com|.+\.visualstudio\.com",
    "Forgejo": r"codeberg\.org|forgejo[.-].+",
    "Gitea": r"gitea[.-].+",
    "Gitee": r"gitee\.com",
    "Gerrit": r"gerrit[.-].+|.+\.googlesource\.com",
    "SourceHut": r"git\.sr\.ht",
    "CodeCommit": r"git-codecommit\..+",
}


def canonical(host: str) -> str:
    host = host.lower().removesuffix(":443")
    if host.endswith(f".{GITHUB}"):
        return GITHUB
    return host.removeprefix("api.") if host.endswith(".ghe.com") else host


def web_host(url: str) -> str:
    """The host that repositories are on, given the address of its API or of its pages."""
    return canonical(urlsplit(url).netloc.rpartition("@")[2])


def chosen(environ: Mapping[str, str]) -> str:
    """The host that the environment names. Empty if it names none."""
    server = environ.get("GITHUB_SERVER_URL") or environ.get("GITHUB_API_URL") or ""
    return canonical(environ.get("GH_HOST", "")) or web_host(server)


def is_github(host: str, environ: Mapping[str, str]) -> bool:
    """Whether a host is known to be GitHub: by its name, from the environment, or from a login of gh."""
    if host in (GITHUB, chosen(environ)) or host.endswith(".ghe.com"):
        return True
    home = environ.get("XDG_CONFIG_HOME") or f"{environ.get('HOME', '')}/.config"
    with suppress(OSError):
        logins = Path(environ.get("GH_CONFIG_DIR") or f"{home}/gh", "hosts.yml").read_text(errors="replace")
        return bool(re.search(rf"""(?mi)^["']?{re.escape(host)}["']?:(\s|$)""", logins))
    return False


def other_forge(url: str, environ: Mapping[str, str]) -> str | None:
    """The name of the forge that an address is on, if that is surely not GitHub."""
    host = canonical(re.split(r"[:/]", re.sub(r"^([\w+]+://)?([^/]*@)?", "", url))[0])
    forge = next((name for name, hosts in _OTHER_FORGES.items() if re.fullmatch(hosts, host)), None)
    return forge if forge and not is_github(host, environ) else None


def behind_alias(host: str) -> str:
    """The host that ssh connects to, as for `Host github-work` in ~/.ssh/config."""
    if host != GITHUB and not host.startswith("-"):
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run(["ssh", "-G", host], capture_output=True, text=True, timeout=5).stdout
            if real := re.search(r"(?m)^hostname (\S+)$", said):
                return canonical(real[1])
    return host
