"""What the engines that start a program share."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from reviewbot.engines import environment
from reviewbot.engines.base import Answer, Health, Request
from reviewbot.engines.common import Configured

_RELATIVE_SCRIPT = re.compile(r"[\w.][\w./-]*\.(py|[cm]?[jt]s|rb|pl|php|(ba|z)?sh|jar)")


class ProgramEngine(Configured):
    """An engine that starts a program, found by its absolute path and given a filtered environment."""

    executable = ""
    install = ""

    @cached_property
    def home(self) -> Path:
        return Path(self.environ.get("HOME") or Path.home())

    @cached_property
    def argv(self) -> list[str]:
        """The program's absolute path and the user's arguments; empty if there is no such program."""
        program, *arguments = self.settings.command or (self.executable,)
        if program.startswith("~/"):
            program = str(self.home / program[2:])
        found = shutil.which(program, path=environment.search_path(self.environ))
        # A relative path would name a file in the code under review.
        return [found, *arguments] if found and found.startswith("/") and not self._relative_script else []

    @property
    def _relative_script(self) -> str | None:
        """The program or script in `command` that is named by a relative path, if any."""
        program, *arguments = self.settings.command or ("",)
        if "/" in program and not program.startswith(("/", "~/")):
            return program
        return next(filter(_RELATIVE_SCRIPT.fullmatch, arguments), None)

    def installed(self) -> bool:
        return bool(self.argv)

    def _missing(self) -> Health:
        if not self.settings.command:
            return Health(False, f"{self.executable} is not installed", f"run `{self.install}`")
        if self._relative_script:
            problem = f"{self._relative_script!r} would name a file in the code under review"
            return Health(False, problem, f"give its absolute path in engines.{self.name}.command")
        return Health(
            False,
            f"{self.settings.command[0]!r} is not an executable program",
            f"set engines.{self.name}.command to an absolute path, or to a name on PATH",
        )

    async def ask(self, request: Request) -> Answer:
        for name in filter(environment.forbidden, self.settings.env):
            request.log(f"{name} is never passed to an agent, although engines.{self.name}.env names it\n")
        return await super().ask(request)

    def _environment(self, names: Iterable[str], role: str) -> dict[str, str]:
        return environment.allowed(self.environ, (*names, *self.settings.env)) | {"REVIEWBOT_ROLE": role}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder for one process, outside the code under review."""
    with tempfile.TemporaryDirectory(prefix="reviewbot-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()
