"""Claude Code, with file tools that see one folder."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from reviewbot.core.errors import ReviewbotError
from reviewbot.engines import claude_settings, environment, routing
from reviewbot.engines.agent import UNCHECKED, CliEngine, logged_out
from reviewbot.engines.base import Answer, Conversation, Health, Launch, Request, Tier
from reviewbot.engines.claude_events import LOG_IN, ClaudeTranscript
from reviewbot.engines.claude_settings import ClaudeSettings
from reviewbot.engines.common import Json, Route, as_text, compact, parse_object, with_optional_nulls
from reviewbot.engines.process import Finished
from reviewbot.engines.program import scratch_folder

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
_CLI_VARIABLES = ("CLAUDE_CONFIG_DIR", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
_SWITCH = "CLAUDE_CODE_USE_"
# These switches select a cloud for certain. For any other, claude is asked what it selects.
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", routing.AWS),
    "MANTLE": ("Amazon Bedrock", routing.AWS),
    "ANTHROPIC_AWS": ("AWS", routing.AWS),
    "VERTEX": ("Google Vertex AI", routing.GOOGLE_CLOUD),
    "ANTHROPIC_GOOGLE_CLOUD": ("Google Cloud", routing.GOOGLE_CLOUD),
    "FOUNDRY": ("Microsoft Foundry", routing.AZURE),
}


class Claude(CliEngine):
    """Runs `claude` in restricted mode, with the user's login but none of their other settings."""

    executable = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    models: ClassVar[dict[Tier, str]] = {"strong": "opus", "deep": "sonnet"}
    keys = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
    login_files = (".credentials.json", "settings.json")

    _variables: tuple[str, ...] = _CLI_VARIABLES

    @property
    def _user_folder(self) -> Path:
        return Path(self.environ.get("CLAUDE_CONFIG_DIR") or self.home / ".claude")

    @cached_property
    def _adopted(self) -> ClaudeSettings:
        """The login settings, which --restricted drops. Reading them also adds their variables."""
        adopted = claude_settings.read(self._user_folder, self.home, self.environ)
        address = {"ANTHROPIC_BASE_URL": self.settings.base_url} if self.settings.base_url else {}
        self.environ = {**self.environ, **adopted.variables, **address}
        return adopted

    def _route(self) -> Route:
        overrides = self._adopted.login.get("modelOverrides", "")
        aliases = environment.listed(self.environ, "ANTHROPIC_DEFAULT_*_MODEL")
        return Route(routing.address("claude", self.environ), aliases=f"{aliases}{overrides}")

    async def _prepare(self) -> Health:
        login_settings = self._adopted.login
        if cloud := await self._cloud():
            return Health(True, f"your {cloud} account")
        if "apiKeyHelper" in login_settings:
            return Health(True, "the API key from the apiKeyHelper in your claude settings")
        if self._key is None:
            return UNCHECKED
        if not self._key_chosen and (login := await self._check_login()).usable:
            self._refuse_login_at_gateway()
            return login
        self._variables += (self._key,)
        return self._billed_to(self._key)

    async def _cloud(self) -> str | None:
        """The name of the cloud that a switch selects, if any. Calls then get that cloud's variables."""
        switched = [name for name in self.environ if environment.switched_on(self.environ, name)]
        words = [name.removeprefix(_SWITCH) for name in switched if name.startswith(_SWITCH)]
        for word in words:
            self._variables += _CLOUDS[word][1] if word in _CLOUDS else routing.CLOUDS
        if known := next((_CLOUDS[word][0] for word in words if word in _CLOUDS), None):
            # A gateway in front of the cloud takes a key in place of the cloud's own login.
            if any(environment.matches_any(name, ["CLAUDE_CODE_SKIP_*_AUTH"]) for name in switched):
                self._variables += self.keys
            return known
        if not words:
            return None
        provider = as_text(parse_object((await self._status(*self.keys)).stdout).get("apiProvider"))
        if provider in ("", "firstParty"):
            return None
        self._variables += self.keys
        return provider

    async def _status(self, *keys: str) -> Finished:
        names = (*(name for name in self._variables if name not in self.keys), *keys)
        return await self._probe(("--restricted", "auth", "status"), self._environment(names, "probe"))

    async def _check_login(self) -> Health:
        done = await self._status()
        status = parse_object(done.stdout)
        if not status.get("loggedIn", not logged_out(done, self._user_folder / ".credentials.json")):
            return Health(False, "claude is not logged in", LOG_IN)
        subscribed = status.get("authMethod") in ("claude.ai", "oauth_token")
        return Health(
            True, "your Claude subscription" if subscribed else "the account that claude is logged in to"
        )

    def _refuse_login_at_gateway(self) -> None:
        """Raises if the address is a gateway's, because claude would send it the user's stored login."""
        host = routing.remote_host(self.environ.get("ANTHROPIC_BASE_URL", ""))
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
        settings: Json = self._adopted.login | {"disableDeepLinkRegistration": "disable"}
        # Even in restricted mode, the `env` in claude's state file beats the environment, but not this.
        passed = self._call_environment(request) | _FIXED
        if overruled := {name: passed.get(name, "") for name in self._adopted.in_state_file}:
            settings["env"] = overruled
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
                arguments += ["--json-schema", compact(with_optional_nulls(schema))]
            launch = Launch(arguments, self._call_environment(request) | _FIXED, request.workdir)
            return await self._run(ClaudeTranscript(request), launch, request.prompt, scratch)
