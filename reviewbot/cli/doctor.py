"""`reviewbot doctor`."""

import click

from reviewbot.cli import console, options


@click.command()
@options.engine
@options.output_format(("text", "json"))
def doctor(engines: tuple[str, ...], form: str) -> int:
    """Say what is installed, logged in and would be used.

    It calls no model. The exit code is 3 if no review could pass.

    \b
      reviewbot doctor
      reviewbot doctor --engine openai:qwen3-coder
    """
    from reviewbot.cli import common
    from reviewbot.core.errors import ExitCode
    from reviewbot.review.diagnosis import diagnose

    repo = common.maybe_here()
    config = common.checkout_config(repo, options.as_settings(engines))
    found = common.with_engines(config, lambda roster: diagnose(roster, repo))
    if form == "json":
        common.print_json(found.model_dump(mode="json"))
    else:
        width = (
            max(len(name) for name in (*found.roles, *found.facts, *(it.name for it in found.engines))) + 2
        )
        console.show("Engines")
        for engine in found.engines:
            state = "in use" if engine.usable and engine.chosen else "ready" if engine.usable else "unusable"
            console.show(f"  {engine.name:{width}}{state:10}{engine.detail}")
            if engine.remedy:
                console.show(f"  {'':{width}}{'':10}{engine.remedy}")
        for heading, rows in (("Roles", found.roles), ("Set-up", found.facts)):
            if rows:
                console.show(
                    "\n".join([f"\n{heading}", *(f"  {name:{width}}{value}" for name, value in rows.items())])
                )
        console.show(
            "\nReady to review." if found.ready else "\nNo model is usable, so no review can pass. See above."
        )
    return ExitCode.PASS if found.ready else ExitCode.INCOMPLETE
