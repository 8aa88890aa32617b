"""What the three agent CLIs share: finding out who pays, and reading a stream of events."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from reviewbot.core.errors import ReviewbotError
from reviewbot.engines import environment, process, routing
from reviewbot.engines.base import Answer, EngineError, Fault, Health, Launch, Request
from reviewbot.engines.common import (
    Json,
    as_text,
    brief,
    describe_tool,
    offline,
    parse_object,
    prompt_with_schema,
    tool_path,
)
from reviewbot.engines.program import ProgramEngine, scratch_folder

PROBE_SECONDS = 20.0
# An interactive CLI takes its prompt as an argument. A prompt of more bytes than this goes in a file.
MAX_ARGUMENT = 4_000
# This stands for a login that was not checked, because calls are made alike whatever its kind.
UNCHECKED = Health(True, "the stored login")
TOOLS_REMEDY = "check the CLI's managed settings and policies, or use another engine"

# How the CLIs say that a tool is missing or forbidden, as opposed to having been given wrong arguments.
_TOOL_BLOCKED = re.compile(
    r"no such tool|tool_not_registered|policy_violation|denied|not in workspace|EACCES|EPERM|spawn ",
    re.IGNORECASE,
)


class CliTranscript(ABC):
    """Collects the answer, the session id and any error from the events of one CLI run."""

    # The names of the CLI's tools that read and search files.
    reading_tools: ClassVar[Sequence[str]] = ()

    def __init__(self, request: Request) -> None:
        self.request = request
        self.session: str | None = None
        # The ids of the calls that tried to read inside the folder.
        self._reads: set[str] = set()
        self._has_read = False
        self._blocked = ""

    def take(self, line: str) -> None:
        event = parse_object(line)
        self.request.log("" if self.is_noise(event) else f"{line}\n")
        # The id goes into command lines and file names.
        if re.fullmatch(r"\w[\w-]*", found := as_text(event.get("session_id") or event.get("thread_id"))):
            self.session = self.session or found
        self.add(event)

    def is_noise(self, event: Json) -> bool:
        """Whether the event only shows that the CLI is still working, and so is left out of the log."""
        return False

    def tool_started(self, call: str, name: str, arguments: Json) -> None:
        workdir = self.request.workdir
        self.request.activity(describe_tool(name, arguments, workdir))
        path = tool_path(arguments).replace("\0", "")
        inside = Path(os.path.realpath(workdir / os.path.expanduser(path))).is_relative_to(workdir)  # noqa: PTH111
        if inside and name in self.reading_tools:
            self._reads.add(call)

    def tool_ended(self, call: str, error: str | None) -> None:
        if call in self._reads and error is None:
            self._has_read = True
        elif call in self._reads and error and _TOOL_BLOCKED.search(error):
            self._blocked = error

    def require_tools(self) -> None:
        """Raises if the model answered although its CLI let it read none of the files that it asked for."""
        if self._blocked and not self._has_read:
            reason = brief(f"the model was not allowed to read any file: {self._blocked}")
            raise EngineError(Fault.FAILED, f"{reason}; {TOOLS_REMEDY}")

    @abstractmethod
    def add(self, event: Json) -> None: ...

    @abstractmethod
    def answer(self, done: process.Finished) -> Answer: ...


class CliEngine(ProgramEngine):
    """The base of claude, codex and gemini: it checks the login, and runs the CLI confined to a folder."""

    # These variables hold API keys, whose use is billed by the token.
    keys: ClassVar[tuple[str, ...]] = ()
    # The files in the CLI's own folder that change when the user logs in again or in another way.
    login_files: ClassVar[tuple[str, ...]] = ()
    # Whether output goes to a file, for a CLI that can exit before a pipe has taken all of it.
    stdout_to_file: ClassVar[bool] = False

    # The variables that a call may see besides the usual ones. `_prepare` adds those of the login.
    _variables: tuple[str, ...] = ()
    _login_health: Health | None = None

    async def health(self) -> Health:
        health = await super().health()
        if health is not UNCHECKED:
            return health
        async with self._checking:
            self._login_health = self._login_health or await self._as_health(self._check_login())
        return self._login_health

    @property
    @abstractmethod
    def _user_folder(self) -> Path: ...

    def login_state(self) -> list[object]:
        state: list[object] = [self.settings, self.route]
        state.append(environment.listed(self.environ, *self.keys, *routing.FAMILIES[self.executable]))
        for path in (*map(Path, self.argv[:1]), *(self._user_folder / name for name in self.login_files)):
            with suppress(OSError):
                state.append(path.stat().st_mtime_ns)
        return state

    @property
    def withheld_key(self) -> str:
        if not self.argv or self._key is None or self._key in self._environment(self._variables, ""):
            return ""
        return (
            f'{self._key} is set but withheld; to pay with it, add "{self._key}" to engines.{self.name}.env'
        )

    async def interactive(self, request: Request, folder: Path) -> Launch | None:
        async with self._ready(request) as completed:
            task = folder.resolve() / "task"
            task.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A prompt that began with / or ! would be run as a command.
            prompt = f"Your task:\n\n{prompt_with_schema(completed)}".encode(errors="replace")
            # In a typed prompt, `@name` attaches a file.
            if len(prompt) > MAX_ARGUMENT or re.search(rb"[@\0]", prompt):
                (task / "task.md").write_bytes(prompt)
                prompt = (
                    f"Read all of {task / 'task.md'}, to its last line, and carry out that task.".encode()
                )
            launch = self._launch(replace(completed, prompt=prompt.decode(), schema=None), task.parent, task)
        terminal = {"TERM": "xterm-256color"} | self._environment(("TERM", "COLORTERM"), request.role)
        return launch and Launch([*self.argv, *launch.argv], terminal | launch.env, launch.cwd)

    @abstractmethod
    def _launch(self, request: Request, folder: Path, task: Path) -> Launch | None:
        """The interactive launch, without the program's name. Of `folder`, the agent may read only `task`."""

    async def _check_setup(self) -> Health:
        if not self.argv:
            return self._missing()
        if lost := routing.lost(self.executable, self.environ, self.keys):
            return Health(
                False,
                f"the hook was installed with {lost}, which routes {self.executable}, and now lacks it",
                "set it in the CLI's own settings, or run `reviewbot hook install` again without it",
            )
        return offline(self.environ) or await self._as_health(self._prepare())

    async def _as_health(self, finding: Awaitable[Health]) -> Health:
        """Awaits a check, and turns its failure into an unusable `Health` with a remedy."""
        try:
            return await finding
        except ReviewbotError as error:
            return Health(False, brief(str(error)), error.hint)
        except OSError as error:
            return Health(False, brief(str(error)), "check the file's owner and permissions")
        except EngineError as error:
            return Health(False, brief(str(error)), self._reinstall)

    @abstractmethod
    async def _prepare(self) -> Health:
        """Work out how calls will log in."""

    async def _check_login(self) -> Health:
        """Whether there is a stored login, and of what kind. A CLI that can be asked overrides this."""
        return await self._setup_health()

    @property
    def _reinstall(self) -> str:
        return f"check that {self.executable} runs, or update it with `{self.install}`"

    @property
    def _key(self) -> str | None:
        """The name of an API key in the environment: the one that the user's settings ask for, if any."""
        present = [name for name in self.keys if self.environ.get(name)]
        return max(present, key=self._asked_for, default=None)

    @property
    def _key_chosen(self) -> bool:
        """Whether the user's settings ask for the key, which then wins over a stored login."""
        return self._key is not None and self._asked_for(self._key)

    def _asked_for(self, name: str) -> bool:
        return environment.matches_any(name, self.settings.env)

    def _billed_to(self, key: str) -> Health:
        return Health(True, f"the API key in {key}", metered=not self._asked_for(key))

    def _call_environment(self, request: Request) -> dict[str, str]:
        return self._environment(self._variables, request.role)

    def _environment(self, names: Iterable[str], role: str) -> dict[str, str]:
        """Adds the CLI's routing variables. An API key among them is passed only if it is asked for."""
        routed = routing.variables(self.executable, self.environ)
        return super()._environment((*(name for name in routed if name not in self.keys), *names), role)

    async def _probe(self, arguments: Sequence[str], env: Mapping[str, str]) -> process.Finished:
        """Ask the CLI about itself, away from any project's configuration."""
        with scratch_folder() as scratch:
            try:
                async with asyncio.timeout(PROBE_SECONDS):
                    return await process.run([*self.argv, *arguments], cwd=scratch, env=env, scratch=scratch)
            except TimeoutError:
                message = f"{self.executable} did not start within {PROBE_SECONDS:g} s"
                raise ReviewbotError(message, hint=self._reinstall) from None

    async def _run(self, transcript: CliTranscript, launch: Launch, prompt: str, scratch: Path) -> Answer:
        """Makes one headless call, with the prompt on standard input. `launch` lacks the program's name."""
        done = await process.run(
            [*self.argv, *launch.argv],
            cwd=launch.cwd,
            env=launch.env,
            stdin=prompt,
            log=transcript.request.log,
            on_line=transcript.take,
            stdout_to_file=self.stdout_to_file,
            scratch=scratch,
        )
        try:
            answer = transcript.answer(done)
            transcript.require_tools()
        except EngineError as error:
            # Every call would fail alike on a flag that this version lacks.
            unstarted = error.fault is Fault.FAILED and transcript.session is None
            if unstarted and any(words in done.stderr.lower() for words in _UNKNOWN_FLAG):
                message = f"{brief(done.summary)}; update it with `{self.install}`"
                raise EngineError(Fault.UNAVAILABLE, message) from error
            if isinstance(error, LoginError) and self.withheld_key:
                raise EngineError(error.fault, f"{error}. {self.withheld_key}") from error
            raise
        if transcript.request.conversation:
            transcript.request.conversation.id = transcript.session
        return answer


_UNKNOWN_FLAG = (
    "unknown option",
    "unknown argument",
    "unexpected argument",
    "unknown feature flag",
    "unknown configuration",
)


class LoginError(EngineError):
    """The service refused the login or the key."""

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(Fault.UNAVAILABLE, f"{message}; {remedy}")


def login_error(message: str, log_in: str) -> LoginError:
    return LoginError(message, f"{log_in}, or check the API key")


def unknown_model_error(message: str, example: str) -> EngineError:
    return EngineError(Fault.UNAVAILABLE, f"{message}; name another model, as in {example}", of_model=True)


def logged_out(probe: process.Finished, login_file: Path) -> bool:
    """Judges a login check by its exit code. Any doubt counts as logged in, so that no key is billed."""
    return probe.code == 1 and not login_file.exists()


def link(names: Iterable[str], user_folder: Path, private_folder: Path) -> None:
    """Links some of the user's files into a private home, so that a renewed login is renewed for both."""
    private_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in names:
        if (user_folder / name).exists() and not (private_folder / name).exists():
            (private_folder / name).symlink_to(user_folder / name)


def read_settings(path: Path) -> bytes:
    """A CLI's own settings file, or nothing if the user has none."""
    return path.read_bytes() if path.is_file() else b""
