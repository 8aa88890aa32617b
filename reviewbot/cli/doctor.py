"""`reviewbot doctor`."""

import os
from pathlib import Path

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode


@click.command()
@click.option("--live", is_flag=True, help="Make one tiny call to each engine, to check that it can review.")
@options.engine
@options.text_or_json
def doctor(live: bool, form: str) -> int:
    """Say what is installed, logged in and would be used.

    It calls no model without --live. The exit code is 3 if no review could pass.

    \b
      reviewbot doctor
      reviewbot doctor --live --engine openai:qwen3-coder
    """
    from reviewbot.cli.views.doctor import diagnosis_text
    from reviewbot.config.checkout import checkout_config
    from reviewbot.git.hooks.managers import jujutsu_warning
    from reviewbot.masking.masker import Masker
    from reviewbot.review.diagnosis import diagnose
    from reviewbot.runner.sync import with_engines

    repo = current.repo_or_none()
    config = checkout_config(repo, options.settings())
    masker = Masker(current.scanner(), os.environ) if live else None
    found = with_engines(config, lambda pool: diagnose(pool, repo, masker))
    if warning := jujutsu_warning(Path.cwd()):
        found.facts["jujutsu"] = warning
    console.print_result(found, form, diagnosis_text)
    return ExitCode.PASS if found.ready else ExitCode.INCOMPLETE
