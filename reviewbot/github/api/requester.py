"""PyGithub's requester, set up for reviewbot. PyGithub loads slowly, so import this module on first use."""

import json
from typing import Any

from github import Auth, Github, GithubException
from github.Requester import Requester

from reviewbot import __version__
from reviewbot.github.api.certificates import SystemTrustConnection
from reviewbot.github.api.login import Login

TIMEOUT_SECONDS = 30


class StrictRequester(Requester):
    """Raises `GithubException` for everything but a successful JSON answer, with status 0 if none came.

    PyGithub's own check takes a redirect or a web page for success, so a lost write would go unnoticed.
    """

    # PyGithub's public way to replace this class also stops it from reusing connections.
    _Requester__httpsConnectionClass = SystemTrustConnection

    @classmethod
    def for_login(cls, login: Login) -> "StrictRequester":
        github = Github(
            auth=Auth.Token(login.token),
            base_url=login.api,
            timeout=TIMEOUT_SECONDS,
            user_agent=f"reviewbot/{__version__}",
            retry=None,  # PyGithub's default sends a POST again after a server error.
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version="2022-11-28",
        )
        return cls(**github.requester.kwargs)

    def requestJsonAndCheck(self, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], Any]:
        try:
            status, headers, text = self.requestJson(*args, **kwargs)
        except (OSError, RuntimeError) as error:  # PyGithub refuses a redirect with a RuntimeError.
            raise GithubException(0, {"message": str(error)}) from None
        try:
            data = json.loads(text or "{}")
        except ValueError:
            status, data = status if status >= 300 else 0, {"message": "the answer is not JSON"}
        if not 200 <= status < 300:
            raise GithubException(status, data, headers)
        return headers, data
