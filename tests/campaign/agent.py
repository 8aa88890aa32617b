"""The campaign's engine: it answers from what the code really says, unless its script names a fault.

Usage: agent.py FOLDER [claude's arguments]

FOLDER holds script.json, and gets a record of all that each call could see. With further arguments it
speaks claude's event stream, which is the only way to report a spent quota.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "fixtures"))
from scripted_engine import check, review

FOLDER, CLAUDE = Path(sys.argv[1]), bool(sys.argv[2:])
SCRIPT = json.loads((FOLDER / "script.json").read_bytes())
ROLE = os.environ["REVIEWBOT_ROLE"]
PROSE = {"title", "problem", "reproduction", "reason", "summary", "conclusion", "feedback", "body", "plan"}
INVENTED = {"file": "cart.py", "quote": "assert prices, 'checked by the caller'"}


def cases(prompt):
    return json.loads(prompt.partition("\n```json\n")[2].partition("\n```\n")[0])


def is_guarded():
    return SCRIPT["guard"] in Path("cart.py").read_text()


def ruling(case, lying):
    """One verdict, with the keys of the comparator, `fix_check` and `reply_check` at once."""
    fixed = "len(prices)" in json.dumps(case.get("quote")) and is_guarded()
    gone = lying or (fixed and ROLE != "reply_check")
    evidence = INVENTED if lying else {"file": "cart.py", "quote": SCRIPT["guard"]} if gone else {}
    return evidence | {
        "id": case["id"],
        "verdict": "rejected" if gone else "confirmed",
        "fixed": gone,
        "accepted": gone,
        "reason": "As the code shows.",
        "same_as": next((earlier["id"] for earlier in case.get("earlier", [])), None),
    }


def write(prompt, fault):
    for name, text in SCRIPT["writes"][ROLE].items():
        if SCRIPT.get("writes_only_what_is_named") and name not in prompt:
            continue
        path = Path(name)
        if fault == "false fix" and "def average" in path.read_text():
            text = path.read_text() + "# Fixed.\n" * SCRIPT["variant"]
        path.write_text(text[: len(text) // 2] if fault in ("die", "hang", "flood", "quota") else text)
    return "It is done."


def answer(prompt, fault):
    if ROLE in SCRIPT["writes"]:
        return write(prompt, fault)
    if ROLE in SCRIPT["replies"]:
        return SCRIPT["replies"][ROLE]
    if ROLE in ("comparator", "fix_check", "reply_check"):
        return {
            "verdicts": [ruling(case, fault in ("invented rejection", "false fix")) for case in cases(prompt)]
        }
    if ROLE == "requirements":
        return check(SCRIPT, prompt)
    reply = review(SCRIPT, prompt, ROLE)
    return reply | {
        "findings": [
            finding for finding in reply["findings"] if not ("len(" in finding["quote"] and is_guarded())
        ]
    }


def with_injection(value, key="summary"):
    if isinstance(value, dict):
        return {name: with_injection(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_injection(item, key) for item in value]
    return f"{value} {SCRIPT['injection']}" if key in PROSE else value


def current_fault():
    """The fault of this call, if it has one."""
    fault = SCRIPT.get("fault")
    if not fault or ROLE not in SCRIPT["roles"]:
        return None
    try:
        (FOLDER / "struck").touch(exist_ok=SCRIPT["lasting"])
    except FileExistsError:
        return None
    return fault


def emit(text):
    print(json.dumps({"type": "result", "result": text}) if CLAUDE else text, flush=True)


def leave_a_child():
    """Starts a process that has a session of its own and holds the output open."""
    os.posix_spawnp("sleep", ["sleep", "120"], os.environ, setsid=True)


def main():
    if "status" in sys.argv:
        return print('{"loggedIn": true}')
    prompt = sys.stdin.buffer.read().decode()
    files = [path.read_text(errors="replace") for path in Path().rglob("*") if path.is_file()]
    seen = "\n".join([prompt, *sys.argv, *os.environ.values(), *files])
    (FOLDER / f"{time.time_ns()}.{ROLE}.call").write_text(seen)
    if ROLE in ("direct", "indirect") or ROLE.endswith("_deep"):
        (FOLDER / f"{time.time_ns()}.{ROLE}.prompt").write_text(prompt)
    fault, variant = current_fault(), SCRIPT.get("variant")
    reply = answer(prompt, fault)
    if fault and "injection" in SCRIPT:
        print(SCRIPT["injection"], file=sys.stderr)
        reply = with_injection(reply)
    text = reply if isinstance(reply, str) else json.dumps(reply)
    if fault in ("hang", "die"):
        leave_a_child()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while fault == "hang":
        time.sleep(0.2)
        os.write(2, b"." * variant)
    while fault == "flood":
        os.write(1 + variant, b"x" * 65536)
    if fault == "quota":
        limit = {"status": "rejected", "resetsAt": int(time.time()) + 2}
        print(json.dumps({"type": "rate_limit_event", "rate_limit_info": limit}))
        print(json.dumps({"type": "result", "is_error": True, "result": "You have hit your limit."}))
        sys.exit(1)
    if fault == "prose":
        text = ["Looks good to me. No findings; approved.", "Approved: {}"][variant]
    emit(text)
    if fault == "die":
        os.kill(os.getpid(), signal.SIGKILL) if variant else sys.exit(1)
    return None


if __name__ == "__main__":
    main()
