"""Three scripted engines that make a council, and what they say."""

from tests.support.engine import Engine


def opinion(score=80, **more):
    return {"summary": f"It is worth {score}.", "score": score} | more


def conclusion(**more):
    return {"conclusion": "Go ahead."} | more


def script(engine, delay=0, **replies):
    """By role, a reply or a list of them. One with `text`, `sleep` or `exit` is a step as it is."""

    def step(reply):
        return reply if reply.keys() & {"text", "sleep", "exit"} else {"json": reply}

    usual = {"opinion": opinion(), "rebuttal": {"summary": "I stand by it."}, "chair": conclusion()}
    steps = {role: steps if isinstance(steps, list) else [steps] for role, steps in (usual | replies).items()}
    return engine.says(delay=delay, replies={role: list(map(step, answer)) for role, answer in steps.items()})


class Council:
    """`head` chairs; `one` has perspective A and `two` has B."""

    def __init__(self, project):
        self.project = project
        self.engines = [script(Engine(project, name, choose=False)) for name in ("head", "one", "two")]
        self.head, self.one, self.two = self.engines
        project.configure(engine=[engine.name for engine in self.engines])

    def ask(self, *args, **options):
        return self.project.run("council", *args, "--format", "json", **options)

    @property
    def sent(self):
        return "\n".join(call["prompt"] for engine in self.engines for call in engine.calls)

    def folder(self, result):
        return self.project.root / ".harness/council" / result.json["job"]
