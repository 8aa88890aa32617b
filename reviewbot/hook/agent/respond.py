"""Answers a call of the hook. Only a turn that changed something imports the review."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reviewbot.core.agent_clis import AGENT_CLIS, AgentCli
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import one_line
from reviewbot.git.checkout import Checkout
from reviewbot.hook.agent import messages
from reviewbot.hook.agent.turn import MAX_ROUNDS, Turn, TurnFile
from reviewbot.hook.skip import skip_requested

# A CLI takes `decision` and `reason` as the agent's next instruction, and shows the person `systemMessage`.
Answer = dict[str, str]

_DISPUTE = re.compile(
    r"(?im)^[\W\d]*(?:I\s+)?(?:disput\w+\W+CR-(\d{1,6})|CR-(\d{1,6})\W+(?:is\s+)?disputed?)\b[^\w`(\"']*(.*)"
)


@dataclass(frozen=True)
class HookCall:
    """What a CLI tells its hook."""

    cli: AgentCli
    event: str
    session: str
    folder: Path
    prompt: str
    # The agent's last message.
    reply: str
    # Whether a hook has sent the agent back in this turn. Not every version of each CLI says so.
    is_continuation: bool

    @classmethod
    def read(cls, data: bytes, agent: str | None) -> "HookCall":
        """Without an `agent`, the CLI is recognised by the keys and events that only it has."""
        try:
            values: dict[str, Any] = json.loads(data.decode("utf-8-sig", errors="replace"))
            event = str(values.get("hook_event_name") or "")
        except (ValueError, AttributeError):
            raise ReviewbotError("the hook's input is not a JSON object") from None
        guess = (
            "gemini" if event in AGENT_CLIS["gemini"].events else "codex" if "turn_id" in values else "claude"
        )
        cli = AGENT_CLIS[agent or guess]
        return cls(
            cli,
            event or cli.events[1],
            str(values.get("session_id")),
            Path(str(values.get("cwd") or ".")),
            str(values.get("prompt") or ""),
            str(values.get("last_assistant_message") or values.get("prompt_response") or ""),
            values.get("stop_hook_active") is True,
        )


def respond(data: bytes, agent: str | None, environ: Mapping[str, str]) -> Answer:
    """The answer to the CLI's input. Whatever goes wrong, the agent may stop and the person is told."""
    if environ.get("REVIEWBOT_ROLE") or skip_requested():
        return {}
    try:
        call = HookCall.read(data, agent)
        agent = call.cli.name
        if call.event not in call.cli.events or not (checkout := _checkout_of(call, environ)):
            return {}
        file = TurnFile(checkout, call.session)
        if call.event == call.cli.events[0]:
            _start(call, checkout, file)
            return {}
        return _stop(call, checkout, file, environ)
    except Exception as error:  # noqa: BLE001 - some CLIs do not show the person that a hook has failed
        return {"systemMessage": messages.to_person(agent, [messages.failure(error)])}


def _checkout_of(call: HookCall, environ: Mapping[str, str]) -> Checkout | None:
    """The checkout that the agent works in. claude's folder follows its `cd`, even out of the project."""
    here = Checkout.around(call.folder)
    project = environ.get("CLAUDE_PROJECT_DIR") if call.cli.name == "claude" else None
    if not project or Path(project) == call.folder or not (home := Checkout.around(Path(project))):
        return here
    return here if here and here.common_dir == home.common_dir else home


def _start(call: HookCall, checkout: Checkout, file: TurnFile) -> None:
    """Notes what the checkout is like before the agent edits it."""
    turn = file.read()
    if turn.was_sent_back and (call.cli.restarts_turn or messages.SENT_BACK in call.prompt):
        return
    if not turn.is_open:
        turn.start, turn.controls = checkout.state(turn.start), file.controls()
    turn.is_open = turn.is_announced = True
    turn.count_anew()
    file.write(turn)


def _stop(call: HookCall, checkout: Checkout, file: TurnFile, environ: Mapping[str, str]) -> Answer:
    turn = file.read()
    if not (turn.is_open or turn.is_announced or call.is_continuation):
        turn.count_anew()
    if turn.was_sent_back:
        turn.disputes |= _disputes(call.reply, turn)
    now, controls = checkout.state(turn.start), file.controls()
    version = json.dumps([now.head, now.edited])
    edited = checkout.edited_since(turn.start, now)
    lines: list[str] = []
    if turn.was_sent_back or (edited and version != turn.reviewed):
        from reviewbot.hook.agent.review import review_turn

        # A file that the person has edited since is no longer the agent's.
        kept = (name for name, digest in turn.written.items() if checkout.digest(name) == digest)
        turn.written = {name: checkout.digest(name) for name in (*kept, *edited)}
        try:
            outcome = review_turn(
                call.cli.name, checkout, turn, edited, checkout.commits_since(turn.start, now)
            )
        except Exception as error:  # noqa: BLE001 - the turn must end, so that the next one starts afresh
            lines = [messages.failure(error)]
        else:
            if outcome and outcome.to_send and turn.rounds < MAX_ROUNDS:
                turn.is_open, turn.rounds, turn.reviewed = True, turn.rounds + 1, version
                turn.sent = list(dict.fromkeys([*turn.sent, *(finding.id for finding in outcome.to_send)]))
                turn.controls = turn.controls or controls
                file.write(turn)
                return {"decision": "block", "reason": messages.to_agent(call.cli.name, outcome, turn)}
            lines = messages.summary(call.cli.name, outcome, turn)
    # In an idle turn, it was most likely the person who changed these.
    if lines:
        changed = [path for path, digest in turn.controls.items() if controls.get(path) != digest]
        lines += messages.changed_controls(changed, edited, checkout.root)
    turn.start, turn.is_open, turn.reviewed, turn.controls = now, False, "", {}
    file.write(turn)
    return {"systemMessage": messages.to_person(call.cli.name, lines)} if lines else {}


def _disputes(reply: str, turn: Turn) -> dict[str, str]:
    """The agent's reasons, by id, against blockers that it was sent. A dispute needs a reason."""
    found = {f"CR-{int(first or second):03}": why for first, second, why in _DISPUTE.findall(reply)}
    return {name: one_line(why, 400) for name, why in found.items() if name in turn.sent and why.strip()}
