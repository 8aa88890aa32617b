"""Claude Code, with file tools that see one folder."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from reviewbot.core.errors import ReviewbotError
from reviewbot.engines import agent, environment
from reviewbot.engines.agent import (
    UNCHECKED,
    CliEngine,
    CliTranscript,
    logged_out,
    read_settings,
    remote_host,
)
from reviewbot.engines.base import Answer, Conversation, EngineError, Fault, Health, Launch, Request, Tier
from reviewbot.engines.common import (
    Json,
    Route,
    as_count,
    as_object,
    as_objects,
    as_text,
    brief,
    compact,
    describe_tool,
    parse_object,
)
from reviewbot.engines.process import Finished
from reviewbot.engines.program import scratch_folder
from reviewbot.storage.files import parse_json

# Without partial messages, a long spell of thinking looks like silence.
_HEADLESS = ("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
# Only --restricted keeps the tools inside the folder and the folder's apiKeyHelper from running.
_CONFINED = ("--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands")
_FIXED = {
    # Without this, `@path` in a diff would attach that file.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # By default claude spends three minutes retrying a refused key.
    "CLAUDE_CODE_MAX_RETRIES": "2",
    # A sub-agent in the background could still be writing after the answer.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_INTERACTIVE = {
    # In full-screen mode claude keeps no scrollback, so the start of a long answer is lost.
    "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN": "1",
    "CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    # This skips the trust dialog, which would record each snapshot in the user's configuration.
    "CLAUDE_CODE_SANDBOXED": "1",
}
_CLI_VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_CLIENT_*"),
    *("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_DEFAULT_*_MODEL"),
    *("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"),
)
# Each suffix of CLAUDE_CODE_USE_ maps to the cloud's name and the variables that it needs.
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", ("AWS_*",)),
    "VERTEX": ("Google Vertex AI", ("CLOUD_ML_REGION", "VERTEX_REGION_*", *environment.GOOGLE_CLOUD)),
    "FOUNDRY": ("Microsoft Foundry", ("AZURE_CLIENT_*", "AZURE_TENANT_ID", "AZURE_CONFIG_DIR")),
}
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_LOG_IN = "run `claude auth login`"


class Claude(CliEngine):
    """Runs `claude` in restricted mode, with the user's login but none of their other settings."""

    executable = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    models: ClassVar[dict[Tier, str]] = {"strong": "opus", "deep": "sonnet"}
    keys = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")

    _variables: tuple[str, ...] = _CLI_VARIABLES
    _login_settings: Json

    @property
    def _user_folder(self) -> Path:
        return Path(self.environ.get("CLAUDE_CONFIG_DIR") or self.home / ".claude")

    def _route(self) -> Route:
        self._adopt_settings()
        clouds = (f"CLAUDE_CODE_USE_{word}" for word in _CLOUDS)
        return Route(
            environment.listed(self.environ, "ANTHROPIC_*BASE_URL", *clouds),
            aliases=environment.listed(self.environ, "ANTHROPIC_DEFAULT_*_MODEL"),
        )

    async def _prepare(self) -> Health:
        self._adopt_settings()
        for word, (cloud, names) in _CLOUDS.items():
            if environment.switched_on(self.environ, f"CLAUDE_CODE_USE_{word}"):
                self._variables += (*names, f"CLAUDE_CODE_*_{word}*", f"ANTHROPIC_{word}_*")
                return Health(True, f"your {cloud} account")
        if "apiKeyHelper" in self._login_settings:
            return Health(True, "the API key from the apiKeyHelper in your claude settings")
        if self._key is None:
            return UNCHECKED
        if not self._key_chosen and (login := await self._check_login()).usable:
            self._refuse_login_at_gateway()
            return login
        self._variables += (self._key,)
        return self._billed_to(self._key)

    def _adopt_settings(self) -> None:
        """Copies the login settings and variables from the user's settings, which --restricted drops."""
        path = self._user_folder / "settings.json"
        user_settings = as_object(parse_json(read_settings(path).strip() or b"{}", str(path)))
        self._login_settings = {key: user_settings[key] for key in _LOGIN_SETTINGS if user_settings.get(key)}
        variables = {name: str(value) for name, value in as_object(user_settings.get("env")).items()}
        self.environ = {**self.environ, **variables}
        if self.settings.base_url:
            self.environ = {**self.environ, "ANTHROPIC_BASE_URL": self.settings.base_url}

    async def _check_login(self) -> Health:
        done = await self._probe(
            ("--restricted", "auth", "status"), self._environment(_CLI_VARIABLES, "probe")
        )
        status = parse_object(done.stdout)
        if not status.get("loggedIn", not logged_out(done, self._user_folder / ".credentials.json")):
            return Health(False, "claude is not logged in", _LOG_IN)
        subscribed = status.get("authMethod") in ("claude.ai", "oauth_token")
        return Health(
            True, "your Claude subscription" if subscribed else "the account that claude is logged in to"
        )

    def _refuse_login_at_gateway(self) -> None:
        """Raises if the address is a gateway's, because claude would send it the user's stored login."""
        host = remote_host(self.environ.get("ANTHROPIC_BASE_URL", ""))
        if host not in (None, "api.anthropic.com"):
            stray = f"{self._key} to send it the login" if self.settings.base_url else "ANTHROPIC_BASE_URL"
            raise ReviewbotError(
                f"claude has both a stored login and {self._key} for {host}",
                hint=f'add "{self._key}" to engines.{self.name}.env to use it, or unset {stray}',
            )

    def _arguments(self, request: Request, folder: Path) -> list[str]:
        tools = "Read,Grep,Glob" + ",Edit,Write" * request.write + ",Agent" * request.sub_agents
        arguments = [*_CONFINED, "--tools", tools, "--effort", request.effort or "high"]
        arguments += ["--permission-mode", "acceptEdits" if request.write else "dontAsk"]
        if request.sub_agents:
            # An isolated sub-agent works in another folder, or on another machine.
            arguments += ["--disallowedTools", "Agent(isolation:*)"]
        if request.model:
            arguments += ["--model", request.model]
        # An interactive claude would otherwise register itself with the desktop.
        settings = self._login_settings | {"disableDeepLinkRegistration": "disable"}
        (folder / "settings.json").write_text(compact(settings))
        return [*arguments, "--settings", str(folder / "settings.json")]

    def _launch(self, request: Request, folder: Path, task: Path) -> Launch:
        arguments = [*self._arguments(request, folder), "--add-dir", str(task), "--", request.prompt]
        return Launch(
            arguments,
            self._call_environment(request) | _FIXED | _INTERACTIVE,
            request.workdir,
        )

    @contextmanager
    def _session(self, conversation: Conversation | None) -> Iterator[list[str]]:
        """Yields the session's arguments, then moves the session out of the user's claude history."""
        if conversation is None:
            yield ["--no-session-persistence"]
            return
        session, kept = str(uuid.uuid4()), conversation.folder.resolve()
        kept.mkdir(parents=True, exist_ok=True)
        earlier = ["--resume", str(kept / f"{conversation.id}.jsonl"), "--fork-session"]
        try:
            yield ["--session-id", session, *(earlier if conversation.id else ())]
        finally:
            for path in list(self._user_folder.glob(f"projects/*/{session}*")):
                shutil.move(path, kept)
                with suppress(OSError):
                    path.parent.rmdir()

    async def _call(self, request: Request) -> Answer:
        with scratch_folder() as scratch, self._session(request.conversation) as session:
            arguments = [*_HEADLESS, *self._arguments(request, scratch), *session]
            if request.schema is not None:
                # claude refuses a schema that names a draft later than 7.
                schema = {key: value for key, value in request.schema.items() if key != "$schema"}
                arguments += ["--json-schema", compact(schema)]
            launch = Launch(arguments, self._call_environment(request) | _FIXED, request.workdir)
            return await self._run(ClaudeTranscript(request), launch, request.prompt, scratch)


class ClaudeTranscript(CliTranscript):
    """Reads claude's `stream-json` events."""

    result: Json | None = None
    limit: Json | None = None
    error = ""
    attempt: Json | None = None

    def is_noise(self, event: Json) -> bool:
        return event.get("type") == "stream_event"

    def add(self, event: Json) -> None:
        match event:
            case {"type": "result"}:
                self.result = event
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                self.limit = limit if limit.get("status") == "rejected" else None
            case {"type": "system", "subtype": "api_retry"}:
                self.request.activity("retrying")
            case {"type": "assistant", "message": dict(message)}:
                self.error = as_text(event.get("error"))
                for block in as_objects(message.get("content")):
                    name, arguments = as_text(block.get("name")), as_object(block.get("input"))
                    if name == "StructuredOutput":
                        self.attempt = arguments
                    elif name:
                        self.request.activity(describe_tool(name, arguments, self.request.workdir))

    def answer(self, done: Finished) -> Answer:
        result = self.result
        if result is None:
            raise EngineError(Fault.FAILED, brief(f"claude gave no result; {done.summary}"))
        if result.get("subtype") == "error_max_structured_output_retries":
            # claude requires every key. The runner requires fewer, so it may accept the last attempt.
            text = compact(self.attempt) if self.attempt else ""
        elif result.get("is_error") or done.code:
            raise self._failure(result, done)
        elif result.get("structured_output") is not None:
            text = compact(result["structured_output"])
        else:
            text = as_text(result.get("result"))
        usage = as_object(result.get("usage"))
        tokens_in = sum(
            as_count(usage.get(f"{kind}input_tokens")) for kind in ("", "cache_creation_", "cache_read_")
        )
        return Answer(text, tokens_in, as_count(usage.get("output_tokens")))

    def _failure(self, result: Json, done: Finished) -> EngineError:
        said = result.get("result") or result.get("errors") if result.get("is_error") else None
        message = brief(" ".join(map(str, said)) if isinstance(said, list) else as_text(said) or done.summary)
        status = result.get("api_error_status")
        if result.get("terminal_reason") == "prompt_too_long" or status == 413:
            return EngineError(Fault.TOO_LONG, message)
        if self.limit:
            resets = as_count(self.limit.get("resetsAt"))
            resets_at = datetime.fromtimestamp(resets, UTC) if 0 < resets < 10**10 else None
            return EngineError(Fault.QUOTA, message, resets_at=resets_at)
        if self.error == "billing_error":
            return EngineError(Fault.QUOTA, message)
        if self.error == "authentication_failed" or status in (401, 403):
            return agent.login_error(message, _LOG_IN)
        if status == 404:
            return agent.unknown_model_error(message, "claude:sonnet")
        return EngineError(Fault.FAILED, message)
