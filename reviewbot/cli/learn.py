"""`reviewbot learn`."""

import os

import click

from reviewbot.cli import console, current, options


@click.command()
@click.option(
    "--pull-requests",
    "count",
    type=click.IntRange(1),
    metavar="N",
    help="Also read what people with write access said on the latest N pull requests.",
)
@options.repository
@options.engine
@options.timeout
@click.option("--no-cache", is_flag=True, help="Ask the model again about evidence that it has read.")
def learn(count: int | None, named: str | None, no_cache: bool) -> int:
    """Propose conventions from dismissals, fixes and review comments.

    You accept, edit or refuse each. Accepted ones go to .harness/rules/learned.md, and count once they
    are merged. Answers can be piped, one a line. Proposals without an answer wait for the next run.

    \b
      reviewbot learn
      reviewbot learn --pull-requests 30
      reviewbot learn < /dev/null        only list the proposals
    """
    if named and not count:
        raise click.UsageError("--repo needs --pull-requests N")
    project = current.project()

    from reviewbot.cli.views.learn import Interview
    from reviewbot.learning.session import Learning
    from reviewbot.output.progress import progress

    if not count:
        return Interview(Learning(project, progress, not no_cache)).run()

    from reviewbot.github.api.connect import connect
    from reviewbot.learning.pulls import PullReader

    client, _ = connect(project.repo, os.environ, None, named, console.say)
    project = project.open(project.repo, os.environ, project.flags, token=client.login.token)
    learning, reader = Learning(project, progress, not no_cache), PullReader(client, project)
    learning.add_from_pulls(reader.recent(count))
    if unchecked := reader.waivers.unchecked:
        console.warn(f"The token may not look up access, so nothing by {', '.join(unchecked)} was read.")
    return Interview(learning).run()
