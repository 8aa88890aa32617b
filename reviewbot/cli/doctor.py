"""`reviewbot doctor`."""

from pathlib import Path

import click

from reviewbot.cli import console, options


@click.command()
@options.engine
@options.text_or_json
def doctor(engines: tuple[str, ...], form: str) -> int:
    """Say what is installed, logged in and would be used.

    It calls no model. The exit code is 3 if no review could pass.

    \b
      reviewbot doctor
      reviewbot doctor --engine openai:qwen3-coder
    """
    from reviewbot.cli import common
    from reviewbot.core.errors import ExitCode
    from reviewbot.git.hooks.managers import jujutsu_warning
    from reviewbot.output.plain import table
    from reviewbot.review.diagnosis import diagnose

    repo = common.maybe_here()
    config = common.checkout_config(repo, options.as_settings(engines))
    found = common.with_engines(config, lambda roster: diagnose(roster, repo))
    if warning := jujutsu_warning(Path.cwd()):
        found.facts["jujutsu"] = warning
    if form == "json":
        common.print_json(found)
    else:
        rows = []
        for engine in found.engines:
            state = "in use" if engine.usable and engine.chosen else "ready" if engine.usable else "unusable"
            rows.append((engine.name, state, engine.detail))
            if engine.remedy:
                rows.append(("", "", engine.remedy))
        console.show(f"Engines\n{table(rows, margin=2)}")
        for heading, facts in (("Roles", found.roles), ("Set-up", found.facts)):
            if facts:
                console.show(f"\n{heading}\n{table(facts.items(), margin=2)}")
        console.show(
            "\nReady to review." if found.ready else "\nNo model is usable, so no review can pass. See above."
        )
    return ExitCode.PASS if found.ready else ExitCode.INCOMPLETE
