"""The HTTP side of the GitHub stand-in: routing, tokens, paging, planned faults, and git's own protocol."""

import base64
import json
import re
import subprocess
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

ROUTES = {}


class Refusal(Exception):
    def __init__(self, status, message, *errors, headers=None):
        self.status, self.headers = status, headers or {}
        self.body = {"message": message, **({"errors": list(errors)} if errors else {})}


def unprocessable(error):
    return Refusal(422, "Unprocessable Entity", error)


@dataclass
class Call:
    method: str
    path: str
    query: dict
    body: dict | None
    headers: dict
    # The route as GitHub's OpenAPI description names it, and the values of its parameters.
    route: str | None = None
    values: dict = field(default_factory=dict)
    account: object = None

    @property
    def writes(self):
        return self.body["query"].startswith("mutation") if self.route == "/graphql" else self.method != "GET"

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Fault:
    """A planned failure of matching calls. `then` runs first; a `stored` call takes effect, then fails."""

    pattern: str
    refusal: Refusal | None = None
    times: int = 1
    stored: bool = False
    then: object = None


def route(method, path, status=200):
    """Registers `handler(github, call, **parameters)`. A list that it returns is paged.

    `path` is as in GitHub's OpenAPI description; without a leading slash it follows the repository.
    """
    full = path if path.startswith("/") else f"/repos/{{owner}}/{{repo}}/{path}".rstrip("/")

    def register(handler):
        ROUTES[method, full] = (re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", full)), handler, status)
        return handler

    return register


class Server(ThreadingHTTPServer):
    def __init__(self, github):
        super().__init__(("127.0.0.1", 0), Handler)
        self.github, self.lock = github, threading.RLock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that exits with a request under way is no error."""

    def answer(self, call):
        github = self.github
        github.calls.append(call)
        for (method, name), (pattern, handler, status) in ROUTES.items():  # noqa: B007
            if method == call.method and (match := pattern.fullmatch(call.path)):
                break
        else:
            github.problems.append(f"unknown route: {call}")
            raise Refusal(404, "Not Found")
        values = {key: unquote(value) for key, value in match.groupdict().items()}
        call.route = name
        call.values = {
            key: int(value) if key.endswith(("_number", "_id")) else value for key, value in values.items()
        }
        call.account = github.accounts.get(call.headers.get("authorization", "").rpartition(" ")[2])
        if not call.account:
            raise Refusal(401, "Bad credentials")
        if "owner" in values and f"{values['owner']}/{values['repo']}".lower() != github.full_name:
            raise Refusal(404, "Not Found")
        if call.writes and call.account.read_only and name != "/graphql":
            raise Refusal(403, "Resource not accessible by integration")
        fault = next(
            (fault for fault in github.faults if fault.times and re.search(fault.pattern, str(call))),
            Fault(""),
        )
        fault.times -= 1
        if fault.then:
            fault.then()
        if fault.refusal and not fault.stored:
            raise fault.refusal
        result = handler(github, call, **{k: v for k, v in call.values.items() if k not in ("owner", "repo")})
        if fault.refusal:
            raise fault.refusal
        if isinstance(result, dict) and "check_runs" in result:
            runs, headers = self.page(call, result["check_runs"])
            return status, result | {"check_runs": runs}, headers
        return (status, *self.page(call, result)) if isinstance(result, list) else (status, result, {})

    def page(self, call, items):
        size, page = (
            min(int(call.query.get("per_page", 30)), self.github.page_size),
            int(call.query.get("page", 1)),
        )
        link = f'<{self.url}{call.path}?{urlencode(call.query | {"page": page + 1})}>; rel="next"'
        return items[(page - 1) * size : page * size], {"Link": link} if items[page * size :] else {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def serve(self):
        data, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
        if ".git/" in url.path:
            return self.serve_git(data)
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, url.path, dict(parse_qsl(url.query)), json.loads(data or "null"), headers)
        time.sleep(self.server.github.latency)
        with self.server.lock:
            try:
                status, body, headers = self.server.answer(call)
            except Refusal as refusal:
                status, body, headers = refusal.status, refusal.body, refusal.headers
            except (KeyError, TypeError, ValueError, AssertionError) as error:
                self.server.github.problems.append(f"{call}: {error!r}")
                status, body, headers = 400, {"message": repr(error)}, {}
            data = json.dumps(body).encode()
        return self.send(status, data, {"Content-Type": "application/json", **headers})

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def serve_git(self, data):
        """Fetching from a private repository, in protocol version 2."""
        github = self.server.github
        basic = base64.b64decode(self.headers.get("Authorization", "").rpartition(" ")[2]).decode()
        if basic.partition(":")[2] not in github.accounts:
            return self.send(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        listing = self.command == "GET"
        argv = ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * listing, github.bare]
        env = github.project.env | {"GIT_PROTOCOL": "version=2"}
        output = subprocess.run(argv, input=data, env=env, capture_output=True).stdout
        kind = "advertisement" if listing else "result"
        return self.send(200, output, {"Content-Type": f"application/x-git-upload-pack-{kind}"})

    def send(self, status, data, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
