"""Requests to one repository on GitHub. A write is never sent again once GitHub may have stored it."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from datetime import datetime
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from reviewbot.core.errors import ExitCode, IncompleteError
from reviewbot.core.text import one_line
from reviewbot.github.api.address import Address
from reviewbot.github.api.login import Login

if TYPE_CHECKING:
    from github.Requester import Requester

T = TypeVar("T")
# PyGithub returns the headers and the parsed body of a response.
_Response = tuple[dict[str, Any], Any]

ATTEMPTS = 3
PAGE_SIZE = 100
# One request waits at most this long in all. A rate limit that lasts longer is reported.
MAX_WAIT_SECONDS = 60
# GitHub allows 80 writes a minute.
WRITES_A_MINUTE = 70

_GRAPHQL = "POST graphql"
_RATE_LIMITED = re.compile(r"(?i)rate.?limit|\babuse\b")


class GitHubError(IncompleteError):
    """A failed request to GitHub. `status` is 0 where no usable answer came."""

    def __init__(self, message: str, *, hint: str = "", status: int = 0) -> None:
        super().__init__(message, hint=hint)
        self.status = status

    @property
    def forbidden(self) -> bool:
        """Whether the token lacks access. GitHub also answers "not found" in that case."""
        return self.status in (403, 404)

    def says(self, *phrases: str) -> bool:
        return any(phrase in str(self).lower() for phrase in phrases)


class Client:
    """Sends requests for any number of threads. Paths are relative to the repository: `pulls/7`."""

    def __init__(
        self, address: Address, login: Login, say: Callable[[str], None] = lambda text: None
    ) -> None:
        """`say` receives a message for the user whenever the client has to wait."""
        self.address = address
        # `address` follows a rename, while a clone's remote may keep the name that it had.
        self.original_name = address.full_name
        self.login = login
        self.say = say
        self._idle: deque[Requester] = deque()
        self._writes: deque[float] = deque(maxlen=WRITES_A_MINUTE)

    def get(self, path: str, **query: str | int) -> Any:
        return self._rest("GET", path, query)[1]

    def pages(self, path: str, list_key: str = "items", /, **query: str | int) -> Iterator[Any]:
        """The items of a list, fetched as they are needed. Some routes wrap theirs under `list_key`."""

        def get_page(method: str, link: str, **_: object) -> _Response:
            # Only the link's query is used, because PyGithub would take the token to other hosts too.
            paging = dict(parse_qsl(urlsplit(link).query))
            return self._rest(method, path, {**query, "per_page": PAGE_SIZE, **paging})

        return _paginate({"requestJsonAndCheck": get_page}, firstUrl=path, list_item=list_key)

    def write(self, method: str, path: str, **body: object) -> Any:
        """Sends a request that changes something. Keys whose value is None are left out of the body."""
        given = {key: value for key, value in body.items() if value is not None}
        return self._rest(method, path, {}, given or None)[1]

    def graphql(self, query: str, **variables: object) -> Any:
        """The data for a query. A mutation must go through `mutate`, since a query may be sent again."""
        return self._query(query, variables)[1]["data"]

    def nodes(self, query: str, connection: list[str], **variables: object) -> Iterator[Any]:
        """The nodes of the GraphQL connection at this path. The query takes `$first` and `$after`."""
        return _paginate(
            {"graphql_query": self._query},
            graphql_query=query,
            graphql_variables=variables,
            list_item=connection,
        )

    def mutate(self, name: str, **values: object) -> None:
        self._send(_GRAPHQL, lambda api: api.graphql_named_mutation(name, values, "__typename"), writes=True)

    def _query(self, query: str, variables: dict[str, object]) -> _Response:
        return self._send(_GRAPHQL, lambda api: api.graphql_query(query, variables), writes=False)

    def _rest(self, method: str, path: str, query: dict[str, Any], body: object = None) -> _Response:
        url = f"/repos/{self.address.full_name}/{path}".rstrip("/")
        return self._send(
            f"{method} {path}",
            lambda api: api.requestJsonAndCheck(method, url, query, input=body),
            writes=method != "GET",
        )

    def _send(self, label: str, request: Callable[["Requester"], _Response], *, writes: bool) -> _Response:
        """Tries a read again after a server or network failure, and any request after a short rate limit."""
        from github import GithubException

        if writes:
            self._pace()
        attempt, waited = 0, 0.0
        while True:
            attempt += 1
            requester = self._take_requester()
            try:
                return request(requester)
            except GithubException as error:
                status, headers = error.status, error.headers or {}
                reason = one_line(_error_text(error.data).replace(self.login.token, "[token]"), 400)
            finally:
                self._idle.append(requester)
            if label == _GRAPHQL and status == 400:  # PyGithub gives most GraphQL errors this status.
                status = 403 if "FORBIDDEN" in reason else 404 if "NOT_FOUND" in reason else 422
            if (pause := _rate_limit_pause(status, headers, reason)) is not None:
                if (waited := waited + pause) > MAX_WAIT_SECONDS or attempt == ATTEMPTS:
                    until = datetime.fromtimestamp(time.time() + pause).astimezone()
                    hint = f"run it again after {until:%H:%M %Z}"
                    raise GitHubError("GitHub's rate limit is reached", hint=hint, status=429)
                self.say(f"GitHub's rate limit is reached; waiting {pause:.0f} s.")
                time.sleep(pause)
            elif not writes and (status == 0 or status >= 500) and attempt < ATTEMPTS:
                time.sleep(attempt / 4)
            else:
                raise self._error(label, status, reason)

    def _take_requester(self) -> "Requester":
        """A requester that no other thread is using. Each has one connection, which cannot be shared."""
        from reviewbot.github.api.requester import StrictRequester

        try:
            return self._idle.pop()
        except IndexError:
            return StrictRequester.for_login(self.login)

    def _pace(self) -> None:
        """Waits, if need be, to stay below GitHub's limit on writes."""
        if len(self._writes) == WRITES_A_MINUTE and (pause := self._writes[0] + 60 - time.monotonic()) > 0:
            time.sleep(pause)
        self._writes.append(time.monotonic())

    def _error(self, request: str, status: int, reason: str) -> GitHubError:
        source = self.login.source
        if status == 0:
            hint = "check the network, the proxy and GITHUB_API_URL, then run it again"
            if "certificate" in reason.lower():
                hint = "add your company's authority to the system's store, or name its file in SSL_CERT_FILE"
            return GitHubError(f"no answer from {self.login.api} to {request}: {reason}", hint=hint)
        if status == 401:
            hint = "it has expired or was revoked; replace it, or run `gh auth login`"
            error = GitHubError(
                f"GitHub does not accept the token from {source}: {reason}", hint=hint, status=401
            )
            error.exit_code = ExitCode.USAGE
            return error
        hint = "run it again later" if status >= 500 else ""
        if status in (403, 404):
            hint = f"check that the token from {source} has this access to {self.address.full_name}"
        return GitHubError(f"GitHub answered {status} to {request}: {reason}", hint=hint, status=status)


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


def _paginate(fetch: dict[str, Callable[..., _Response]], **options: Any) -> Iterator[Any]:
    """PyGithub's paging, with items left as JSON. `fetch` replaces the requester's method for one page."""
    from github.PaginatedList import PaginatedList

    requester: Any = SimpleNamespace(per_page=PAGE_SIZE, **fetch)
    keep_json: Any = lambda requester, headers, item: item  # noqa: E731
    return iter(PaginatedList(keep_json, requester, **options))


def _error_text(data: Any) -> str:
    """The text of an error's body. Some routes list their errors as text, and others as objects."""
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


def _rate_limit_pause(status: int, headers: Mapping[str, str], reason: str) -> float | None:
    """The seconds to wait before trying again, or None if the error is not a rate limit."""
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    spent = headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal()
    limited = status == 429 or (status == 403 and (after or spent))
    if not limited and not (status in (403, 422) and _RATE_LIMITED.search(reason)):
        return None
    if after.isdecimal():
        return int(after)
    return max(1, int(reset) + 1 - time.time()) if spent else MAX_WAIT_SECONDS
