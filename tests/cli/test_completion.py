from tests.support.project import REVIEWBOT


def offers(project, line, **options):
    words = line.split(" ")
    env = {"_REVIEWBOT_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(len(words) - 1)}
    result = project.call(REVIEWBOT, env=env, **options)
    assert (result.code, result.err) == (0, "")
    return [word.removeprefix("plain,") for word in result.out.split()]


def test_the_shell_completes_commands_formats_engines_and_ranges(cart, engine):
    assert offers(cart, "reviewbot di") == ["diff", "dismiss"]
    assert offers(cart, "reviewbot backlog re") == ["reopen", "resolve"]
    assert offers(cart, "reviewbot pr --format ") == ["text", "json", "markdown", "sarif", "github", "lines"]
    assert offers(cart, "reviewbot council Why --engine s") == ["scripted"]
    assert offers(cart, "reviewbot diff ma") == ["main"]
    assert offers(cart, "reviewbot diff main...f") == ["main...feature"]
    assert offers(cart, "reviewbot diff car") == ["file,car"]
    assert offers(cart, "reviewbot diff ma", cwd=cart.home) == ["file,ma"]
