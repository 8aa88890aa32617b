"""Gemini CLI, with file tools that see one folder."""

import re
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from reviewbot.core.text import one_line
from reviewbot.engines import agent, environment, gemini_home, routing
from reviewbot.engines.agent import CliEngine, CliTranscript
from reviewbot.engines.base import Answer, EngineError, Fault, Health, Launch, Request, Tier
from reviewbot.engines.common import (
    Json,
    Route,
    as_count,
    as_object,
    as_text,
    brief,
    overloaded,
    prompt_with_schema,
)
from reviewbot.engines.process import Finished
from reviewbot.engines.program import scratch_folder

SYSTEM_POLICIES = gemini_home.SYSTEM_FOLDER / "policies"
# gemini silently drops input beyond this many bytes.
MAX_PROMPT = 8_000_000

_FIXED = {
    "GEMINI_RESTRICTED_MODE": "true",
    # This saves a second Node process, which is there only to raise the memory limit.
    "GEMINI_CLI_NO_RELAUNCH": "true",
    # This makes an expired login fail, where gemini would otherwise open a browser.
    "NO_BROWSER": "true",
    "NO_COLOR": "1",
}
_GOOGLE, _KEY, _VERTEX = "oauth-personal", "gemini-api-key", "vertex-ai"
_ENCRYPTED = "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE"
_LOGIN_VARIABLES = {
    _GOOGLE: (_ENCRYPTED,),
    _KEY: ("GEMINI_API_KEY",),
    "gateway": ("GEMINI_API_KEY",),
    _VERTEX: ("GOOGLE_API_KEY",),
}
_LOG_IN = "run `gemini` once and sign in"
_AT_SIGN_IN = re.compile(
    r"(?:Error authenticating|critical error occurred|(?=(?:IneligibleTier|ProjectIdRequired)Error)):?\s*(.+)"
)
_PASSING_TROUBLE = re.compile(r"fetch failed|request to \S+ failed|\bE[A-Z_]{4,}\b|(Type|Syntax|Range)Error")


class Gemini(CliEngine):
    """Runs `gemini` in a private home, under a policy that allows only file tools."""

    executable = "gemini"
    install = "npm install -g @google/gemini-cli"
    models: ClassVar[dict[Tier, str]] = {"strong": "pro", "deep": "flash"}
    keys = ("GEMINI_API_KEY",)
    login_files = (gemini_home.LOGIN_FILE, "settings.json", ".env")
    stdout_to_file = True

    _variables: tuple[str, ...] = environment.KEYRING
    _adopted: Json

    @cached_property
    def _user_folder(self) -> Path:
        return Path(self.environ.get("GEMINI_CLI_HOME") or self.home).absolute() / ".gemini"

    def _route(self) -> Route:
        variables = {**gemini_home.user_variables(self._user_folder), **self.environ}
        return Route(self.settings.base_url or routing.address("gemini", variables))

    async def _prepare(self) -> Health:
        """Works out the login from files alone, because gemini takes seconds to start."""
        if any(SYSTEM_POLICIES.glob("*.toml")):
            return Health(
                False,
                f"the policies in {SYSTEM_POLICIES} make gemini ignore reviewbot's policy",
                "use another engine",
            )
        self.environ = {**gemini_home.user_variables(self._user_folder), **self.environ}
        if self.settings.base_url:
            self.environ = {**self.environ, "GOOGLE_GEMINI_BASE_URL": self.settings.base_url}
        user_settings = gemini_home.user_settings(self._user_folder)
        auth = gemini_home.auth_settings(user_settings, self.environ)
        selected = as_text(auth.get("selectedType"))
        stored = (self._user_folder / gemini_home.LOGIN_FILE).exists()
        method = self._method(selected, stored)
        if self.settings.base_url and method != _KEY:
            return Health(
                False,
                f"gemini follows engines.{self.name}.base_url only with an API key, not with {method}",
                f"set GEMINI_API_KEY and add it to engines.{self.name}.env, or remove base_url",
            )
        self._variables += _LOGIN_VARIABLES.get(method, ())
        self._adopted = {
            "security": {"auth": auth | {"selectedType": method}},
            **{key: as_object(user_settings.get(key)) for key in ("privacy", "billing")},
        }
        if method == _KEY and self._key:
            return self._billed_to(self._key)
        if method == _KEY:
            return Health(True, "the API key that gemini has stored")
        if method == _VERTEX and self.environ.get("GOOGLE_API_KEY"):
            return self._billed_to("GOOGLE_API_KEY")
        if method != _GOOGLE:
            return Health(True, "your Google Cloud project")
        if stored or environment.switched_on(self.environ, _ENCRYPTED):
            return Health(True, "your Google account's Gemini plan")
        return Health(False, "gemini is not logged in", _LOG_IN)

    def _method(self, selected: str, stored: bool) -> str:
        if self._key_chosen:
            return _KEY
        if selected:
            return selected
        if environment.switched_on(self.environ, "GOOGLE_GENAI_USE_GCA"):
            return _GOOGLE
        if environment.switched_on(self.environ, "GOOGLE_GENAI_USE_VERTEXAI"):
            return _VERTEX
        if not self.settings.base_url and routing.remote_host(self.environ.get("GOOGLE_GEMINI_BASE_URL", "")):
            return _KEY
        on_cloud = ("CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC")
        if not self._key and any(environment.switched_on(self.environ, name) for name in on_cloud):
            return "compute-default-credentials"
        return _KEY if self._key and not stored else _GOOGLE

    def _start(self, request: Request, home: Path, arguments: list[str], *others: Path) -> Launch:
        start = gemini_home.build(home, self._user_folder, request, self._adopted, *others)
        # The path is relative because gemini splits it at commas, and carries on without a missing policy.
        arguments = ["--admin-policy", "../policy.toml", *arguments]
        if request.model:
            arguments += ["-m", request.model]
        # On an error gemini leaves the whole prompt in a file in TMPDIR.
        private = {"GEMINI_CLI_HOME": str(home), "TMPDIR": str(home)}
        return Launch(arguments, self._call_environment(request) | _FIXED | private, start)

    def _launch(self, request: Request, folder: Path, task: Path) -> Launch:
        return self._start(request, folder / "gemini", ["-i", _prompt(request)], task)

    async def _call(self, request: Request) -> Answer:
        prompt, conversation = f"/{gemini_home.COMMAND} {_prompt(request)}", request.conversation
        if len(prompt.encode(errors="replace")) > MAX_PROMPT:
            raise EngineError(Fault.TOO_LONG, "the prompt is longer than gemini accepts")
        resume = ["--resume", conversation.id] if conversation and conversation.id else []
        with scratch_folder() as scratch:
            home = conversation.folder.resolve() / "gemini" if conversation else scratch
            launch = self._start(request, home, ["-o", "stream-json", *resume])
            return await self._run(GeminiTranscript(request), launch, prompt, scratch)


def _prompt(request: Request) -> str:
    return (
        f"The repository is the folder {request.workdir}. Your tools need absolute "
        f"paths; paths below and in your reply are relative to it.\n\n{prompt_with_schema(request)}"
    )


class GeminiTranscript(CliTranscript):
    """Reads gemini's `stream-json` events."""

    reading_tools = gemini_home.READING_TOOLS

    result: Json | None = None
    error = ""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.parts: list[str] = []

    def is_noise(self, event: Json) -> bool:
        """Messages are not logged: they echo the prompt, or hold pieces that could split a secret."""
        return event.get("type") == "message"

    def add(self, event: Json) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                self.parts.append(text)
            case {"type": "tool_use", "tool_name": str(name)}:
                self.parts.clear()
                self.tool_started(as_text(event.get("tool_id")), name, as_object(event.get("parameters")))
            case {"type": "tool_result", "tool_id": str(call)}:
                error = " ".join(map(str, as_object(event.get("error")).values()))
                self.tool_ended(call, error if event.get("status") == "error" else None)
            case {"type": "error", "message": str(message)}:
                self.error = message
            case {"type": "result"}:
                self.result = event
                self.error = as_text(as_object(event.get("error")).get("message")) or self.error

    def answer(self, done: Finished) -> Answer:
        text = "".join(self.parts)
        self.request.log(f"{text}\n")
        if done.code or not self.result or self.result.get("status") != "success":
            refusal = None if self.session else _refused_account(done.stderr)
            raise refusal or _failure(self.error or f"gemini gave no result; {done.summary}", done)
        stats = as_object(self.result.get("stats"))
        if not text and not stats.get("total_tokens"):
            # This is how gemini reports a prompt that does not fit.
            raise EngineError(Fault.TOO_LONG, "gemini did not call the model: the prompt is too long for it")
        return Answer(text, as_count(stats.get("input_tokens")), as_count(stats.get("output_tokens")))


def _refused_account(stderr: str) -> EngineError | None:
    """Reads why gemini stopped at sign-in. Google words the reason, and newer versions omit its class."""
    found = _AT_SIGN_IN.search(stderr)
    if not found or overloaded(found[1]) or _PASSING_TROUBLE.search(found[1]):
        return None
    remedy = (
        "use an API key or Vertex AI, or set GOOGLE_CLOUD_PROJECT if the account has a Code Assist licence"
    )
    return agent.LoginError(f"gemini cannot sign in: {one_line(found[1], 240).rstrip('.')}", remedy)


def _failure(said: str, done: Finished) -> EngineError:
    """Classifies a failure. gemini exits with 41 if logged out, or else the HTTP status modulo 256."""
    message = brief(said.partition("\nPlease wait")[0])
    if re.search(r"exhausted your|daily quota|quota will reset", said) or "TerminalQuotaError" in done.stderr:
        return EngineError(Fault.QUOTA, message, resets_at=_reset_time(said))
    if "input token count" in said:
        return EngineError(Fault.TOO_LONG, message)
    if done.code in (41, 401 % 256, 403 % 256) or "API key not valid" in said:
        return agent.login_error(message, _LOG_IN)
    if done.code == 404 % 256 or "ModelNotFoundError" in done.stderr:
        return agent.unknown_model_error(message, "gemini:flash")
    if done.code in (status % 256 for status in (429, 500, 502, 503, 504, 529)) or overloaded(said):
        return EngineError(Fault.BUSY, message)
    return EngineError(Fault.INVALID if "empty response" in said else Fault.FAILED, message)


def _reset_time(said: str) -> datetime | None:
    match = re.search(r"reset after (?=\d)(?:(\d{1,4})h)?(?:(\d{1,4})m(?!s))?(?:(\d{1,6})(?:\.\d+)?s)?", said)
    if not match:
        return None
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return datetime.now(UTC) + timedelta(hours=hours, minutes=minutes, seconds=seconds)
