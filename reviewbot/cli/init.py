"""`reviewbot init`."""

import click

from reviewbot.cli import console, current, options


@click.command()
@options.engine
@click.option("--language", metavar="CODE", help="The language of findings for this project, such as ko.")
@click.option(
    "--github", is_flag=True, help="Also write a GitHub Actions workflow that reviews pull requests."
)
@click.option("--skills", is_flag=True, help="Also write skills with which claude and codex call reviewbot.")
def init(language: str | None, github: bool, skills: bool) -> None:
    """Write the settings, and set up merging of the backlog.

    Running it again keeps what you have. Each clone needs it once, as git does not share merge drivers.

    \b
      reviewbot init
      reviewbot init --engine claude --engine codex    also choose your engines, in your own settings
      reviewbot init --github --engine codex           also review pull requests on GitHub Actions
    """
    from reviewbot.maintenance.init import install_skills, set_up

    repo = current.repo()
    for line in set_up(repo, options.given()["engine"], language, github=github):
        console.show(line)
    if skills:
        console.show("\n".join(install_skills(repo.root)))
    console.show(
        "\nNext: commit .harness, then `reviewbot doctor`, `reviewbot diff` and `reviewbot hook install`."
    )
