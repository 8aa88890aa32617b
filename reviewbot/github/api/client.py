"""Requests to one repository on GitHub. A write is never sent again once GitHub may have stored it."""

import json
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from reviewbot import __version__
from reviewbot.core.errors import ExitCode, IncompleteError
from reviewbot.core.text import one_line
from reviewbot.github.api.address import Address
from reviewbot.github.api.login import Login

if TYPE_CHECKING:
    from github.Requester import Requester

T = TypeVar("T")

TIMEOUT = 30
ATTEMPTS = 3
# In all, for one request. A limit that lasts longer is reported.
LONGEST_WAIT = 60
# GitHub allows 80.
WRITES_A_MINUTE = 70

_LIMITED = re.compile(r"(?i)rate.?limit|\babuse\b")
_NEXT = re.compile(r'<([^>]*)>;\s*rel="next"')


class GitHubError(IncompleteError):
    """`status` is 0 where no usable answer came."""

    def __init__(self, message: str, *, hint: str = "", status: int = 0) -> None:
        super().__init__(message, hint=hint)
        self.status = status

    @property
    def forbidden(self) -> bool:
        """GitHub also says "not found" of what a token may not touch."""
        return self.status in (403, 404)

    def says(self, *phrases: str) -> bool:
        return any(phrase in str(self).lower() for phrase in phrases)


class Client:
    """Threads may share one. Paths are relative to the repository, such as `pulls/7`."""

    def __init__(
        self, address: Address, login: Login, say: Callable[[str], None] = lambda text: None
    ) -> None:
        """`say` is told why nothing is happening."""
        self.address = address
        # `address` follows a rename, while a clone's remote may keep the name that it had.
        self.first_name = address.full_name
        self.login = login
        self.say = say
        self._idle: deque[Requester] = deque()
        self._writes: deque[float] = deque(maxlen=WRITES_A_MINUTE)

    def get(self, path: str, **query: str | int) -> Any:
        return self._send("GET", path, query=query)[1]

    def pages(self, path: str, **query: str | int) -> Iterator[Any]:
        """The items of a list, asked for as they are needed."""
        wanted: Mapping[str, str | int] | None = {**query, "per_page": 100}
        while wanted:
            headers, items = self._send("GET", path, query=wanted)
            yield from items
            # Only the link's query is used, so that no answer can send the token elsewhere.
            link = _NEXT.search(headers.get("link", ""))
            wanted = link and {**wanted, **dict(parse_qsl(urlsplit(link[1]).query))}

    def write(self, method: str, path: str, **body: object) -> Any:
        """Keys whose value is None are left out."""
        given = {key: value for key, value in body.items() if value is not None}
        return self._send(method, path, body=given or None, writes=True)[1]

    def graphql(self, query: str, **variables: object) -> Any:
        body = {"query": query, "variables": variables}
        return self._send("POST", None, body=body, writes=query.startswith("mutation"))[1]["data"]

    def _send(
        self,
        method: str,
        path: str | None,
        *,
        query: Mapping[str, str | int] = {},
        body: object = None,
        writes: bool = False,
    ) -> tuple[dict[str, str], Any]:
        """Without a path, to GraphQL."""
        if writes:
            self._pace()
        attempt, waited = 0, 0.0
        while True:
            attempt += 1
            status, headers, data = self._exchange(method, path, query, body)
            failed = not 200 <= status < 300 or (path is None and bool(data.get("errors")))
            if not failed:
                return headers, data
            said = one_line(_complaint(data).replace(self.login.token, "[token]"), 400)
            if (pause := _pause(status, headers, said)) is not None:
                if (waited := waited + pause) > LONGEST_WAIT or attempt == ATTEMPTS:
                    until = datetime.fromtimestamp(time.time() + pause).astimezone()
                    hint = f"run it again after {until:%H:%M %Z}"
                    raise GitHubError("GitHub's rate limit is reached", hint=hint, status=429)
                self.say(f"GitHub's rate limit is reached; waiting {pause:.0f} s.")
                time.sleep(pause)
            elif not writes and (status == 0 or status >= 500) and attempt < ATTEMPTS:
                time.sleep(attempt / 4)
            else:
                raise self._error(f"{method} {path or 'graphql'}", status, said)

    def _exchange(
        self, method: str, path: str | None, query: Mapping[str, str | int], body: object
    ) -> tuple[int, dict[str, str], Any]:
        try:
            requester = self._idle.pop()
        except IndexError:
            requester = self._requester()  # One holds one connection, which threads cannot share.
        url = requester.graphql_url if path is None else f"/repos/{self.address.full_name}/{path}".rstrip("/")
        try:
            status, headers, text = requester.requestJson(method, url, dict(query), input=body)
        except (OSError, RuntimeError, AssertionError) as error:  # The last two refuse a redirect.
            return 0, {}, {"message": str(error)}
        self._idle.append(requester)
        try:
            return status, headers, json.loads(text or "{}")
        except ValueError:
            return status if status >= 300 else 0, headers, {"message": "the answer is not JSON"}

    def _requester(self) -> "Requester":
        from github import Auth, Github  # A quarter second, best spent in the background.

        return Github(
            auth=Auth.Token(self.login.token),
            base_url=self.login.api,
            timeout=TIMEOUT,
            user_agent=f"reviewbot/{__version__}",
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version="2022-11-28",
        ).requester

    def _pace(self) -> None:
        if len(self._writes) == WRITES_A_MINUTE and (pause := self._writes[0] + 60 - time.monotonic()) > 0:
            time.sleep(pause)
        self._writes.append(time.monotonic())

    def _error(self, request: str, status: int, said: str) -> GitHubError:
        source = self.login.source
        if status == 0:
            hint = "check the network, the proxy and GITHUB_API_URL, then run it again"
            return GitHubError(f"no answer from {self.login.api} to {request}: {said}", hint=hint)
        if status == 401:
            hint = "it has expired or was revoked; replace it, or run `gh auth login`"
            error = GitHubError(
                f"GitHub does not accept the token from {source}: {said}", hint=hint, status=401
            )
            error.exit_code = ExitCode.USAGE
            return error
        if status == 200:  # GraphQL has only words for what went wrong.
            status = 403 if "FORBIDDEN" in said else 404 if "NOT_FOUND" in said else 422
        hint = "run it again later" if status >= 500 else ""
        if status in (403, 404):
            hint = f"check that the token from {source} has this access to {self.address.full_name}"
        return GitHubError(f"GitHub answered {status} to {request}: {said}", hint=hint, status=status)


def start(work: Callable[..., T], *args: object) -> Future[T]:
    """Runs `work` in the background. Unlike an executor's thread, it never holds up an interrupt."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*args))
        except BaseException as error:  # noqa: BLE001 - raised again by `result`
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _complaint(data: Any) -> str:
    """Some routes list their errors as text, and others as objects."""
    if not isinstance(data, dict):
        return str(data)
    errors = data.get("errors") or []
    parts = [data.get("message"), *(errors if isinstance(errors, list) else [errors])]
    keys = ("type", "field", "code", "message")
    return "; ".join(
        " ".join(str(part[key]) for key in keys if part.get(key)) if isinstance(part, dict) else str(part)
        for part in parts
        if part
    )


def _pause(status: int, headers: Mapping[str, str], said: str) -> float | None:
    """How long GitHub asks to be left alone. None unless this is a rate limit."""
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    spent = headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal()
    limited = status == 429 or (status == 403 and (after or spent))
    if not limited and not (status in (200, 403, 422) and _LIMITED.search(said)):
        return None
    if after.isdecimal():
        return int(after)
    return max(1, int(reset) + 1 - time.time()) if spent else LONGEST_WAIT
