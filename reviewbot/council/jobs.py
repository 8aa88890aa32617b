"""Every council is a job. Its results go under `.harness/council/`.

What it was asked, its transcript and its lock go in the user's state folder, which a checkout cannot write.
"""

import json
import shutil
import time
import uuid
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal

from reviewbot.core.errors import IncompleteError, ReviewbotError
from reviewbot.core.model import Model
from reviewbot.git.target import Target
from reviewbot.output.run_progress import RunProgress
from reviewbot.storage.files import inside, read_stored, write_atomic
from reviewbot.storage.places import state_folder
from reviewbot.storage.process_lock import holding, is_held, stop_holder
from reviewbot.storage.run_folder import RunFolder, slugify

COUNCILS = ".harness/council"
RESULT = "final-scorecard"
ORPHAN_SECONDS = 3600
_STOP_SECONDS = 15


class CouncilRequest(Model):
    """What the user asked for."""

    question: str
    cwd: Path
    files: tuple[str, ...] = ()
    diff: str | None = None
    pr: str | None = None
    domain: str | None = None
    engines: tuple[str, ...] = ()
    timeout: float | None = None
    use_cache: bool = True
    # The code that the first round was about, saved so that later rounds are about the same code.
    target: Target | None = None


class JobRecord(Model):
    """A job's `job.json`."""

    version: Literal[1] = 1
    home: Path
    order: CouncilRequest
    # Why a job in the background ended without a result.
    error: str | None = None
    hint: str = ""


def _all() -> Path:
    return state_folder() / "council"


@dataclass(frozen=True)
class CouncilJob:
    """One council's folders, lock and result."""

    id: str
    home: Path

    @classmethod
    def create(cls, home: Path, order: CouncilRequest) -> "CouncilJob":
        """Makes the job's folders. They are named after the question, so it must be masked already."""
        clear_orphans(home, ORPHAN_SECONDS)
        slug = f"{slugify(order.question, 30) or 'council'}-{uuid.uuid4().hex[:4]}"
        folder = RunFolder.create(inside(home, COUNCILS), slug)
        folder.hide_from_git()
        job = cls(folder.path.name, home)
        job.save(JobRecord(home=home, order=order))
        return job

    def begin(self, target: Target | None) -> None:
        """Clears the last run's error and sets its result aside, before the next run starts."""
        RunFolder(self.folder).hide_from_git()
        self.save(JobRecord(home=self.home, order=self.record.order.model_copy(update={"target": target})))
        if self.result.exists():
            aside = self._earlier(len(self.earlier) + 1)
            with suppress(FileNotFoundError):
                self.result.with_suffix(".md").rename(aside.with_suffix(".md"))
            self.result.rename(aside)  # This comes last, so that the next run finishes an interrupted move.

    def _earlier(self, number: int) -> Path:
        return self.folder / f"scorecard-{number}.json"

    @property
    def earlier(self) -> list[Path]:
        """The results that later runs set aside, oldest first."""
        return list(takewhile(Path.exists, map(self._earlier, count(1))))

    @property
    def folder(self) -> Path:
        return inside(self.home, COUNCILS) / self.id

    @property
    def private(self) -> Path:
        return _all() / self.id

    @property
    def lock(self) -> Path:
        return self.private / "job.lock"

    @property
    def result(self) -> Path:
        return self.folder / f"{RESULT}.json"

    @property
    def record(self) -> JobRecord:
        if record := read_stored(self.private / "job.json", JobRecord):
            return record
        raise ReviewbotError(f"the council {self.id} has been cleaned away", hint="start another")

    def save(self, record: JobRecord) -> None:
        self.private.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(self.private / "job.json", record.model_dump_json())

    @property
    def state(self) -> Literal["running", "done", "failed", "stopped"]:
        if is_held(self.lock):
            return "running"
        return "done" if self.result.exists() else "failed" if self.record.error else "stopped"

    def running(self) -> AbstractContextManager[None]:
        return holding(self.lock, busy=self.busy())

    def busy(self) -> ReviewbotError:
        return IncompleteError(
            f"the council {self.id} is still running", hint="use `reviewbot council wait` or `stop` first"
        )

    def wait(self, seconds: float | None) -> bool:
        """Waits for the job to end, and says whether it did so in time."""
        started = time.monotonic()
        while is_held(self.lock):
            if seconds is not None and time.monotonic() - started >= seconds:
                return False
            time.sleep(0.05)
        return True

    def stop(self) -> None:
        stop_holder(self.lock)
        if not self.wait(_STOP_SECONDS):
            raise IncompleteError(f"the council {self.id} has not stopped yet", hint="run it again")

    def delete(self) -> None:
        if is_held(self.lock):
            raise self.busy()
        for folder in (self.folder, self.private):
            shutil.rmtree(folder, ignore_errors=True)

    def status(self) -> dict[str, Any]:
        run_progress, stage, trace = RunProgress(), None, RunFolder(self.folder).trace
        # The last piece is empty, or a line that is still being written.
        for line in trace.read_bytes().split(b"\n")[:-1] if trace.exists() else ():
            run_progress.update(event := json.loads(line))
            stage = event["text"] if event["event"] == "council_stage" else stage
        state, record = self.state, self.record
        unfinished = ("queued", "running") if state != "running" else ()
        return {
            "job": self.id,
            "state": state,
            "stage": None if state == "done" else stage,
            "question": record.order.question,
            "folder": str(self.folder),
            "error": record.error if state == "failed" else None,
            "tasks": [
                {
                    "id": task.name,
                    "engine": task.engine,
                    "state": "stopped" if task.state in unfinished else task.state,
                }
                for task in run_progress.tasks.values()
                if task.engine
            ],
        }


def known(home: Path | None = None) -> list[CouncilJob]:
    """The jobs of one folder, or all jobs, oldest first. Those with an unreadable record are left out."""
    jobs = []
    for path in _all().glob("*/job.json"):
        try:
            record, made = read_stored(path, JobRecord), path.stat().st_mtime
        except (ReviewbotError, OSError):
            continue
        if record and home in (None, record.home):
            jobs.append((path.parent.name[:15], made, CouncilJob(path.parent.name, record.home)))
    return [job for *_, job in sorted(jobs, key=lambda row: row[:2])]


def find(home: Path, word: str | None) -> CouncilJob:
    """Finds a job by its id, its folder or a part of its id. By default it is the latest in `home`."""
    here, hint = known(home), "`reviewbot council status` lists them"
    if word is None:
        if not here:
            raise ReviewbotError("no council has sat here", hint='run `reviewbot council start "QUESTION"`')
        return here[-1]
    name = Path(word).name
    matches = [job for job in known() if job.id == name] or [job for job in here if name and name in job.id]
    if len(matches) != 1:
        problem = f"{len(matches)} councils match" if matches else "there is no council"
        raise ReviewbotError(f"{problem} {word!r}", hint=hint)
    return matches[0]


def clear_orphans(home: Path, seconds: float) -> int:
    """Deletes the jobs that never had a result, and ended at least so long ago. Returns how many."""
    cleared = 0
    for job in known(home):
        if not (is_held(job.lock) or job.result.exists() or job.earlier):
            ended = max((folder.stat().st_mtime for folder in job.folder.parent.glob(job.id)), default=0)
            if time.time() - ended >= seconds:
                job.delete()
                cleared += 1
    return cleared
