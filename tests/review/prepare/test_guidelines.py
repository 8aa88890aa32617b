"""The instruction files that teams already have reach reviewers, from the trusted commit alone."""

import re

import pytest

from reviewbot.analysis.patterns import matches, patterns_of
from reviewbot.review.prepare.instruction_files import imports_in, scope_of, split_front_matter

CLAUDE, CURSOR, COPILOT = (
    ".claude/rules/a.md",
    ".cursor/rules/a.mdc",
    ".github/instructions/a.instructions.md",
)


def link(project, links):
    for name, target in links.items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).symlink_to(target)
    project.git("add", "-A")


def given(engine):
    return sorted(re.findall(r"RULE_\w+", engine.prompt("direct").partition("\n# The change")[0]))


def test_every_kind_of_file_applies_once_and_only_as_the_target_branch_has_it(project, engine):
    links = {"AGENTS.md": "docs/agents.md", "CLAUDE.md": "AGENTS.md", ".claude/rules/shared": "../../team"}
    link(project, links | {"team/loop": "."})
    applied = {
        "docs/agents.md": "RULE_linked See @style.md, and ask @someone.\n```\n@other.md\n```\n",
        "docs/style.md": "RULE_imported @agents.md",
        "GEMINI.md": "RULE_gemini",
        ".claude/CLAUDE.md": "RULE_claude",
        ".gemini/styleguide.md": "RULE_styleguide",
        ".github/copilot-instructions.md": "RULE_copilot",
        "app/.cursor/BUGBOT.md": "RULE_bugbot",
        "app/REVIEW.md": "RULE_twice",
        "lib/REVIEW.md": "RULE_twice",
        "old/REVIEW.md": "RULE_moved",
        "team/python.md": "\ufeff---\r\npaths:\r\n  - app/**/*.{py,pyi}\r\n---\r\nRULE_paths\r\n",
        CURSOR: "---\nglobs: *.go,*.py\n---\nRULE_globs",
        COPILOT: '---\napplyTo: "**"\n---\nRULE_apply',
    }
    others = {
        "docs/other.md": "RULE_fenced",
        "web/.cursor/BUGBOT.md": "RULE_elsewhere",
        ".claude/rules/go.md": '---\npaths: ["**/*.go"]\n---\nRULE_go',
        "old/moved.py": "moved = 1\n",
    }
    own = dict.fromkeys(["docs/style.md", ".claude/rules/new.md", CURSOR, "app/AGENTS.md"], "RULE_own")
    code = {"app/a.py": "a = 1\n", "lib/b.py": "b = 1\n", "old/moved.py": None, "moved.py": "moved = 1\n"}
    project.change(applied | others, own | code)
    report = project.review().json
    assert given(engine) == sorted(set(re.findall(r"RULE_\w+", " ".join(applied.values()))))
    assert "python.md (for app/**/*.{py,pyi})" in engine.prompt("direct")
    names = {*applied, "AGENTS.md", ".claude/rules/shared/python.md"} - {"docs/agents.md", "team/python.md"}
    assert report["metadata"]["guidelines"] == sorted(names)
    assert not any("import" in note or "guideline" in note for note in report["notes"])
    assert re.search(r"Guidelines: .*GEMINI\.md", project.run("diff", "--format", "markdown").out)


def test_what_is_unusable_or_over_the_budget_is_named(project, engine):
    outside = project.folder / "outside.md"
    outside.write_text("RULE_outside")
    link(project, {"GEMINI.md": outside, "CLAUDE.md": "../outside.md", ".claude/CLAUDE.md": "CLAUDE.md"})
    long = {f".claude/rules/{name}.md": f"RULE_{name} " + "word " * 4000 for name in "abc"}
    base = {"REVIEW.md": f"RULE_review @../outside.md @{outside} @.env", ".env": "RULE_secret=1\n"}
    project.change(base | long, {"a.py": "a = 1\n"})
    notes = "\n".join(project.review().json["notes"])
    assert given(engine) == ["RULE_a", "RULE_b", "RULE_review"]
    for name in ("GEMINI.md", "CLAUDE.md", ".claude/CLAUDE.md", ".env"):
        assert f"{name} was not used" in notes
    assert "imports ../outside.md" in notes and "16,000 characters of .claude/rules/a.md" in notes
    assert "some or all files: .claude/rules/c.md" in notes


@pytest.mark.parametrize(
    ("path", "front", "applies"),
    [
        (CLAUDE, "description: any", True),
        (CLAUDE, "paths: src/**/*.{js,{ts,tsx}}, lib/**", True),
        (CLAUDE, "paths:\n- lib/**\n\n# Web\n- **/*.tsx  # pages", True),
        (CLAUDE, 'paths: ["./src/[id]/*"]', True),
        (CLAUDE, 'paths: ["src/**", "!*.tsx"]', False),
        (CURSOR, "description: a: b\nglobs: *.ts, *.tsx\nalwaysApply: false", True),
        (CURSOR, "globs: [*.ts, *.tsx]", True),
        (CURSOR, "globs: {src,lib}/**", True),
        (CURSOR, "globs: *.go\nalwaysApply: true", True),
        (CURSOR, "description: on request\nglobs:\nalwaysApply: false", False),
        (COPILOT, "applyTo: '**/*.ts,**/*.tsx'\nexcludeAgent: coding-agent", True),
        (COPILOT, 'applyTo: "**"\nexcludeAgent: ["code-review"]', False),
        (COPILOT, "description: none", False),
    ],
)
def test_scopes_are_read_as_each_tool_writes_them(path, front, applies):
    keys, text = split_front_matter(f"---\n{front}\n---\nText")
    assert (matches(patterns_of(scope_of(path, keys)), "src/[id]/page.tsx"), text) == (applies, "\nText")


def test_imports_are_found_only_in_prose():
    text = "@a.md `@b` me@c.md (@d\\ e.md#top).\n~~~\n@f\n~~~\n<!-- @g -->\n**@h.md**\n````\n```\n@i\n"
    assert list(imports_in(text)) == ["a.md", "d e.md", "h.md"]
