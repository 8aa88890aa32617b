"""Codex, whose shell is confined to one folder by a permissions profile."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.engines import codex_sandbox as sandbox
from reviewbot.engines import codex_settings, environment, routing
from reviewbot.engines.agent import UNCHECKED, CliEngine, link, logged_out, read_settings
from reviewbot.engines.base import Answer, Conversation, EngineError, Health, Launch, Request
from reviewbot.engines.codex_events import INSTALL, LOG_IN, CodexTranscript
from reviewbot.engines.common import Json, Route, as_count, as_object, as_text, brief, compact, parse_object
from reviewbot.engines.program import scratch_folder
from reviewbot.engines.routing import remote_host

_FLAGS = ("exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules")
_FEATURES_OFF = (
    *("plugins", "apps", "hooks", "goals", "view_image", "image_generation"),
    # With this feature and no network, codex would wait for ever.
    "unbounded_connection_retries",
    # This feature would bring back whatever the user's shell profile exports.
    "shell_snapshot",
)
_FIXED: Json = {
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "skills.include_instructions": False,
    "analytics.enabled": False,
    "allow_login_shell": False,
    # Without this, the model's shell would see the API key.
    "shell_environment_policy.inherit": "core",
}
_CLI_VARIABLES = ("CODEX_HOME", *environment.KEYRING)
_LIFE_SECONDS = 60
_LOGIN_FILE = "auth.json"
_NO_LOGIN = Health(False, "codex is not logged in", LOG_IN)
_STORED_KEY = Health(True, "the API key stored by `codex login`")


class Codex(CliEngine):
    """Runs `codex exec` in its sandbox, with the user's login but none of their other settings."""

    executable = "codex"
    install = INSTALL
    keys = ("CODEX_API_KEY",)
    login_files = (_LOGIN_FILE, "config.toml", ".env")

    _variables: tuple[str, ...] = _CLI_VARIABLES
    _config: Json
    _own_files: list[Path]

    @property
    def _user_folder(self) -> Path:
        return Path(self.environ.get("CODEX_HOME") or self.home / ".codex").absolute()

    def _route(self) -> Route:
        config = self._adopted_settings()
        model = as_text(config.pop("model", ""))
        return Route(repr((config, self.settings.base_url or routing.address("codex", self.environ))), model)

    async def _prepare(self) -> Health:
        self._config = self._adopted_settings()
        login, trouble = await asyncio.gather(self._as_health(self._login()), self._try_sandbox())
        if login.usable and trouble:
            return Health(False, brief(f"codex's sandbox cannot run a command: {trouble}"), sandbox.REMEDY)
        return login

    def _adopted_settings(self) -> Json:
        """The settings that go on the command line. Their secrets are added to the environment."""
        config, secrets = codex_settings.read(self._user_folder, self.settings.command)
        self.environ = {**self.environ, **secrets}
        return config

    async def _login(self) -> Health:
        """Decides whether a provider's key, the stored login or CODEX_API_KEY pays for calls."""
        name = self._config.get("model_provider", "openai")
        if name != "openai" and self.settings.base_url:
            return Health(
                False,
                f"codex would ignore engines.{self.name}.base_url, since it uses the provider {name}",
                f"remove base_url, or remove model_provider from {self._user_folder / 'config.toml'}",
            )
        provider = as_object(self._config.get("model_providers")).get(name, {})
        self._variables += (
            as_text(provider.get("env_key")),
            *as_object(provider.get("env_http_headers")).values(),
        )
        key = as_text(provider.get("env_key"))
        if name != "openai" and (key == codex_settings.TOKEN or not provider.get("requires_openai_auth")):
            if not key:
                self._variables += routing.CLOUDS  # The provider may log in as a cloud's own tools do.
            if key in ("", codex_settings.TOKEN):
                return Health(True, f"the provider {name} in your codex settings")
            if self.environ.get(key) or key.encode() in read_settings(self._user_folder / ".env"):
                return self._billed_to(key)
            return Health(False, f"{key} is not set, and codex's provider {name} needs it", "export it")
        inherited = self.environ.get("OPENAI_BASE_URL", "")
        if self._key_chosen:
            login = _NO_LOGIN
        elif (self._user_folder / _LOGIN_FILE).exists() and not self._key and not remote_host(inherited):
            login = UNCHECKED
        else:
            # Without a login, codex would send the prompt anyway, for nine seconds.
            login = await self._check_login()
        # OPENAI_BASE_URL may be meant for the openai engine, and no other host may see a ChatGPT login.
        subscribed = login not in (_NO_LOGIN, _STORED_KEY)
        if url := self.settings.base_url or ("" if subscribed and remote_host(inherited) else inherited):
            self._config["openai_base_url"] = url
            # Few servers but OpenAI's can read a request in zstd.
            self._config["features.enable_request_compression"] = False
        if login.usable or self._key is None:
            return login
        self._variables += self.keys
        return self._billed_to(self._key)

    async def _check_login(self) -> Health:
        done = await self._probe(("login", "status"), self._environment(_CLI_VARIABLES, "probe"))
        said = f"{done.stdout}{done.stderr}".lower()
        if "not logged in" in said or logged_out(done, self._user_folder / _LOGIN_FILE):
            return _NO_LOGIN
        if "chatgpt" in said:
            return Health(True, "your ChatGPT subscription")
        return _STORED_KEY if "api key" in said else Health(True, "the account that codex is logged in to")

    async def _try_sandbox(self) -> str | None:
        """What is wrong with the sandbox. With a broken one, codex reads nothing but still answers."""
        self._own_files = sandbox.own_files(Path(self.argv[0]))
        errors = await self._sandbox_errors()
        if binary := sandbox.hidden_binary(errors):
            self._own_files = sandbox.own_files(binary)
            errors = await self._sandbox_errors()
        # Any other failure may be the self-test's own. The call's events would still show a broken sandbox.
        return sandbox.failure_line(errors)

    async def _sandbox_errors(self) -> str:
        arguments = ("sandbox", *sandbox.overrides(sandbox.profile(self._own_files)), "-P", sandbox.PROFILE)
        # This command has no --ignore-user-config.
        with scratch_folder() as home, suppress(ReviewbotError, EngineError):
            env = self._environment((), "probe") | {"CODEX_HOME": str(home)}
            done = await self._probe((*arguments, "--", "/bin/sh", "-c", "ls"), env)
            return done.stderr if done.code else ""
        return ""

    def _arguments(self, request: Request, *readable: Path) -> list[str]:
        config = self._config | _FIXED | sandbox.without_skills(request.workdir)
        config |= sandbox.profile((*self._own_files, *readable), write=request.write)
        config["agents.enabled"] = request.sub_agents
        config["model_reasoning_effort"] = request.effort or "high"
        config["shell_environment_policy.set"] = {"REVIEWBOT_ROLE": request.role}
        arguments = ["-C", str(request.workdir), *sandbox.overrides(config)]
        arguments += [word for feature in _FEATURES_OFF for word in ("--disable", feature)]
        return [*arguments, "-m", request.model] if request.model else arguments

    def _private_home(self, folder: Path) -> Path | None:
        """A home with the user's login and no more. None for a keyring, which ties a login to its home."""
        if self._config.get("cli_auth_credentials_store", "file") != "file":
            return None
        home = folder.resolve() / "codex"
        link((_LOGIN_FILE, ".env", "AGENTS.md"), self._user_folder, home)
        return home

    def _launch(self, request: Request, folder: Path, task: Path) -> Launch | None:
        """The interactive launch. It needs a private home, as it has no --ignore-user-config."""
        if (home := self._private_home(folder)) is None:
            return None
        # Trusting the folder skips a dialog, but would load the folder's own configuration.
        trust = "untrusted" if request.write or (request.workdir / ".codex").exists() else "trusted"
        config: Json = {
            "projects": {str(request.workdir): {"trust_level": trust}},
            "check_for_update_on_startup": False,
            "tui.animations": False,
        }
        env = self._call_environment(request) | {"CODEX_HOME": str(home)}
        if self._key in env and self._config.get("model_provider", "openai") == "openai":
            # Only `codex exec` reads the key by itself.
            url = self._config.get("openai_base_url", "https://api.openai.com/v1")
            config["model_provider"] = "keyed"
            config["model_providers.keyed"] = {"name": "OpenAI API", "base_url": url, "env_key": self._key}
        arguments = [
            "--no-daemon",
            "--no-alt-screen",  # In full-screen mode codex keeps no scrollback.
            *self._arguments(request, task),
            *sandbox.overrides(config),
            request.prompt,
        ]
        return Launch(arguments, env, request.workdir)

    async def _call(self, request: Request) -> Answer:
        """Calls again without a setting that codex ignores in its file, but refuses on the command line."""
        while True:
            config = self._config
            try:
                return await self._call_once(request)
            except EngineError as error:
                if (known := codex_settings.without_refused_key(config, str(error))) == config:
                    raise
                self._config = known

    async def _call_once(self, request: Request) -> Answer:
        arguments = [*_FLAGS, *self._arguments(request)]
        env = self._call_environment(request)
        conversation = request.conversation
        if conversation and (home := self._private_home(conversation.folder)):
            env["CODEX_HOME"] = str(home)
            ending = ["resume", conversation.id, "-"] if conversation.id else ["-"]
        else:
            request, ending = replace(request, conversation=None), ["--ephemeral", "-"]
        with scratch_folder() as scratch:
            if request.schema is not None:
                (scratch / "schema.json").write_text(compact(request.schema))
                arguments += ["--output-schema", str(scratch / "schema.json")]
            launch = Launch([*arguments, *ending], env, scratch)
            signs_of_life = asyncio.create_task(_report_life(request))
            try:
                answer = await self._run(CodexTranscript(request), launch, request.prompt, scratch)
            finally:
                signs_of_life.cancel()
        return _without_earlier_tokens(answer, request.conversation)


async def _report_life(request: Request) -> None:
    """Keeps a call from counting as silent. codex prints nothing while it thinks, and ends idle streams."""
    while True:
        await asyncio.sleep(_LIFE_SECONDS)
        request.log("")


def _without_earlier_tokens(answer: Answer, conversation: Conversation | None) -> Answer:
    """Subtracts earlier calls' tokens, because codex counts from the start of the conversation."""
    if not conversation or not conversation.id:
        return answer
    path = conversation.folder / f"{conversation.id}.tokens"
    before = parse_object(read_settings(path))
    path.write_text(compact({"in": answer.tokens_in, "out": answer.tokens_out}))
    return Answer(
        answer.text,
        max(0, answer.tokens_in - as_count(before.get("in"))),
        max(0, answer.tokens_out - as_count(before.get("out"))),
    )
