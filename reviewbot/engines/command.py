"""Any program: the prompt on standard input, the reply on standard output."""

from reviewbot.engines import process
from reviewbot.engines.base import Answer, EngineError, Fault, Health, Request
from reviewbot.engines.common import brief, compact, overloaded, prompt_with_schema
from reviewbot.engines.program import ProgramEngine, scratch_folder


class CommandEngine(ProgramEngine):
    """Runs the program in the engine's `command` setting once for each call."""

    default_concurrency = 8

    async def _check_setup(self) -> Health:
        return Health(True, f"your own program, {self.argv[0]}") if self.argv else self._missing()

    async def _call(self, request: Request) -> Answer:
        env = self._environment((), request.role)
        for name, value in (("REVIEWBOT_MODEL", request.model), ("REVIEWBOT_EFFORT", request.effort)):
            if value:
                env[name] = value
        with scratch_folder() as scratch:
            if request.schema is not None:
                schema = scratch / "schema.json"
                schema.write_text(compact(request.schema))
                env["REVIEWBOT_SCHEMA"] = str(schema)
            done = await process.run(
                self.argv,
                cwd=request.workdir,
                env=env,
                stdin=prompt_with_schema(request),
                log=request.log,
                scratch=scratch,
            )
        if done.code:
            raise EngineError(Fault.BUSY if overloaded(done.summary) else Fault.FAILED, brief(done.summary))
        return Answer(done.stdout)
