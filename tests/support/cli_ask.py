"""One call to an engine, without the runner. As a program, it takes `ENGINE WORKDIR OPTIONS < PROMPT`."""

import asyncio
import json
import os
import sys
from pathlib import Path

from reviewbot.core.settings import EngineSettings
from reviewbot.engines.base import Conversation, EngineError, Request
from reviewbot.engines.registry import create

SCHEMA = {
    "type": "object",
    "properties": {"findings": {"type": "array", "items": {"type": "string"}}},
    "required": ["findings"],
    "additionalProperties": False,
}
REPLY = '{"findings":[]}'


class Caller:
    """An engine, and what it logged and reported while it was asked."""

    def __init__(self, name, workdir, environ, **settings):
        self.engine = create(name, EngineSettings(**settings), environ)
        self.workdir = workdir
        self.chunks = []
        self.activities = []

    @property
    def log(self):
        return "".join(self.chunks)

    def request(self, prompt="Review this.", schema=SCHEMA, model=None, **options):
        model = model or self.engine.model_for("strong")
        return Request(
            "direct",
            prompt,
            self.workdir,
            model,
            schema,
            self.chunks.append,
            self.activities.append,
            **options,
        )

    def run(self, work):
        async def run_and_close():
            try:
                return await asyncio.wait_for(work, 60)
            finally:
                await self.engine.close()

        return asyncio.run(run_and_close())

    def health(self):
        return self.run(self.engine.health())

    def ask(self, *args, **options):
        return self.run(self.engine.ask(self.request(*args, **options)))

    def failure(self, *args, **options):
        try:
            answer = self.ask(*args, **options)
        except EngineError as error:
            assert "\n" not in str(error)
            return error
        raise AssertionError(f"the call succeeded: {answer}")


if __name__ == "__main__":
    caller = Caller(sys.argv[1], Path(sys.argv[2]), dict(os.environ))
    options = json.loads(sys.argv[3])
    if talk := options.get("conversation"):
        talk = options["conversation"] = Conversation(Path(talk["folder"]), talk["id"])
    try:
        outcome = vars(caller.ask(sys.stdin.read(), **options)) | {"payer": caller.health().detail}
    except EngineError as error:
        outcome = {"fault": error.fault, "message": str(error), "resets_at": error.resets_at}
    print(
        json.dumps(
            outcome | {"id": talk and talk.id, "log": caller.log, "activities": caller.activities},
            default=str,
        )
    )
