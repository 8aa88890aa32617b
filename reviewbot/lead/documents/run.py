"""`reviewbot gate`: reviews a plan or a split that the user has in a file."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from reviewbot.core.events import Events
from reviewbot.core.report import Report
from reviewbot.git import remotes
from reviewbot.git.repo import path_name
from reviewbot.lead import roles
from reviewbot.lead.documents import pages, plans, rebuttals, split
from reviewbot.lead.documents.document import read_text
from reviewbot.review.public.run import Gate, session
from reviewbot.runner.pool import EnginePool
from reviewbot.storage.places import cache_folder
from reviewbot.workspace.project import Project


def open_gate(
    project: Project, kind: str, file: Path, rebuttal: Path | None, author: str, *, use_cache: bool
) -> Gate:
    """Reads a gate's input files. Outside a repository, it uses an empty one in the cache folder."""
    clone, real = project.clone, file.resolve()
    path = real.relative_to(clone.root) if clone and real.is_relative_to(clone.root) else f"/{file.name}"
    read = plans.document if kind == "plan" else split.document
    document = read(read_text(file), str(file), path_name(os.fsencode(path)))
    answers = rebuttals.read(rebuttal) if rebuttal else {}
    repo = clone or remotes.bare(cache_folder() / "gates")
    commit = repo.head or repo.empty_tree
    name, backends = path_name(os.fsencode(real)), partial(roles.backends, author=author)
    project = replace(project, clone=repo)
    return Gate(project, commit, document, name, backends, rebuttals=answers, use_cache=use_cache)


async def run_gate(project: Project, gate: Gate, pool: EnginePool, events: Events) -> tuple[Report, Path]:
    """Returns the report and the path of its review.md, which is under the current folder if need be."""
    library = gate.workspace.config.library
    runner, folder = session.open_runner(gate.workspace, pool, events, None if project.clone else Path.cwd())
    folder.save(report := await gate.run(runner), library)
    pages.save_verdict(folder.file("review.md"), report, library)
    return report, folder.file("review.md")
