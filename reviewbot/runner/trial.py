"""One tiny call that shows whether an engine can do what a reviewer must: read a file and keep a schema."""

import secrets

from reviewbot.core.events import Events
from reviewbot.core.model import Model
from reviewbot.engines.base import Fault, Health
from reviewbot.engines.program import scratch_folder
from reviewbot.masking.masker import Masker
from reviewbot.runner.budget import CallBudget
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, Task

_FILE = "note.txt"
_PROMPT = (
    f"This is a test of your tools. Read the file {_FILE} in the repository, and give its only line as "
    "`first_line`. If you cannot read it, say why there instead. Do not guess."
)
_REMEDIES = {
    Fault.INVALID: "name a model that can answer in JSON, as in --engine {name}:MODEL",
    Fault.BUSY: "check that the service is up, and try again in a minute",
    Fault.QUOTA: "wait for the quota to return, or use another engine",
    Fault.FAILED: "check that it works by itself, and list any variables it needs in engines.{name}.env",
}


class _Reply(Model):
    first_line: str


async def trial_call(pool: EnginePool, name: str, masker: Masker) -> Health | None:
    """What is wrong with the engine, or None if it passed. No code of the user's is sent."""
    number = str(100_000 + secrets.randbelow(900_000))
    with scratch_folder() as folder, scratch_folder() as logs:
        (folder / _FILE).write_text(f"The parcel weighs {number} grams.\n")
        runner = Runner(pool, Events(), masker, logs, CallBudget(1), waits=False)
        outcome = await runner.run(Task("doctor", "doctor", _PROMPT, _Reply, [pool.backend(name)], folder))
    if outcome.reply is None:
        call = outcome.record.attempts[0]
        # The other faults' messages hold their own remedy.
        remedy = next((text for fault, text in _REMEDIES.items() if fault == call.outcome), "")
        failed = "it did not keep the schema" if call.outcome == Fault.INVALID else "the call failed"
        return Health(False, f"{failed}: {call.error}", remedy.format(name=name))
    if number in outcome.reply.first_line:
        return None
    return Health(
        False,
        "it answered without reading the file, so its reviews would see only the prompt",
        "use a model that can call tools, and check that its server or gateway passes them on",
    )
