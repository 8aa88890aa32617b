"""`reviewbot init`."""

import click

from reviewbot.cli import console, options

_STARTER = {"block_on": "major", "ignore": [], "deep_focus": {"max_categories": 3, "force": []}}
_DRIVER = "reviewbot-backlog"
_ATTRIBUTES = (f"review-backlog/*.json merge={_DRIVER}", "review-backlog/backlog.md merge=union")


@click.command()
@options.engine
@click.option("--language", metavar="CODE", help="The language of findings for this project, such as ko.")
@click.option(
    "--github", is_flag=True, help="Also write a GitHub Actions workflow that reviews pull requests."
)
@click.option("--skills", is_flag=True, help="Also write skills with which claude and codex call reviewbot.")
def init(engines: tuple[str, ...], language: str | None, github: bool, skills: bool) -> None:
    """Write the settings, and set up merging of the backlog.

    Running it again keeps what you have. Each clone needs it once, as git does not share merge drivers.

    \b
      reviewbot init
      reviewbot init --engine claude --engine codex    also choose your engines, in your own settings
      reviewbot init --github --engine codex           also review pull requests on GitHub Actions
    """
    import shlex

    from reviewbot.cli import common
    from reviewbot.config.trusted import SETTINGS
    from reviewbot.config.write import update_settings
    from reviewbot.council import yaml_import
    from reviewbot.github import actions
    from reviewbot.hook.launchers import SELF
    from reviewbot.storage.files import add_lines, inside
    from reviewbot.storage.places import user_settings

    repo = common.here()
    project: dict[str, object] = {"language": language} if language else {}
    config = common.checkout_config(repo, options.as_settings(engines) | project)
    common.roster(config)  # Refuses what is wrong.
    hosted = actions.engine_for(config, engines) if github else None
    path = inside(repo.root, SETTINGS)
    # Council settings that are there already stay as they are.
    if "council" not in config.settings.model_fields_set and (imported := yaml_import.read(repo.root)):
        project["council"] = imported.settings
        console.show("\n".join([f"Imported {imported.name}.", *imported.notes]))
    changed = update_settings(path, project if path.exists() else _STARTER | project)
    console.show(f"{'Wrote' if changed else 'Kept'} {SETTINGS}.")
    if hosted:
        console.show("\n".join(actions.set_up(repo, config, hosted)))
    elif engines:
        update_settings(user_settings(), {"engine": list(engines)})
        console.show(f"Your engines are {', '.join(engines)}, in {user_settings()}.")
    add_lines(inside(repo.root, ".harness/.gitattributes"), _ATTRIBUTES)
    repo.run("config", "--local", f"merge.{_DRIVER}.name", "reviewbot's backlog, joined by identity")
    repo.run("config", "--local", f"merge.{_DRIVER}.driver", f"{shlex.join(SELF)} backlog merge %O %A %B")
    console.show("git now merges the backlog by identity (.harness/.gitattributes).")
    if skills:
        from reviewbot.maintenance.skills import install

        console.show("\n".join(install(repo.root)))
    console.show(
        "\nNext: commit .harness, then `reviewbot doctor`, `reviewbot diff` and `reviewbot hook install`."
    )
