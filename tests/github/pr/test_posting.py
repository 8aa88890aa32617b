import contextlib
import hashlib
import os
import pty
import re
import subprocess

import cmarkgfm

from reviewbot.github import markers
from tests.github.shop import ACCEPTS, BASE, BROKEN, EMPTY, FIXED, GUARD, NEGATIVE, NIT, fixes, says
from tests.support import secrets
from tests.support.engine import finding
from tests.support.project import REVIEWBOT

SETTINGS = ".harness/code-review.json"


def test_the_author_is_blocked_through_the_status_at_once(project, github, pull, engine, review):
    github.log_in("author")
    engine.finds(EMPTY)
    result = project.run("pr")
    assert (result.code, pull.events, pull.status) == (1, ["COMMENTED"], "failure")
    assert "Blocked" in result.out and f"Posted: {pull.comments[0]['html_url']}" in result.err
    assert github.statuses[pull.head][-1]["target_url"] == pull.comments[0]["html_url"]

    pull.push({"cart.py": FIXED})
    engine.says(replies={"fix_check": says({"fixed": True, "quote": GUARD})})
    assert review(approve=True, post=None).verdict == "pass"
    assert (pull.events, pull.status) == (["COMMENTED"] * 2, "success")
    assert "does not let this account approve" in pull.reviews[1]["body"]
    review(approve=True)
    assert github.writes() == []


def test_nothing_is_said_for_the_user_without_consent(project, github, pull, engine, review):
    engine.finds(EMPTY)
    result = project.run("pr", pull.url)
    assert result.code == 1 and "--post lets it speak as reviewer" in result.err
    assert review(post=False).verdict == "blocked"
    assert review(post=None, confirm=lambda found, draft: None).url is None
    plan = project.run("pr", "1", "--dry-run", "--no-cache", "--format", "json").json
    assert plan["head"] == pull.head and [task["files"] for task in plan["tasks"]] == [["cart.py"]] * 2
    assert not any(call.writes for call in github.calls)


def test_a_preview_lets_the_user_drop_findings(project, github, pull, engine, review):
    engine.finds(EMPTY, NEGATIVE, NIT)
    ours, theirs = pty.openpty()
    os.write(ours, b"CR-009\n2, cr-3\ny\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen([REVIEWBOT, "pr", "1"], cwd=project.root, env=project.env, **streams)
    os.close(theirs)
    screen = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while chunk := terminal.read(65536):
            screen += chunk
    assert process.wait() == 1
    preview, _, rest = screen.decode().partition("Post as reviewer?")
    assert "goes negative" in preview and "It requests changes." in preview and "CR-009 is not among" in rest
    assert [pull.thread("divides by zero")] == pull.threads
    assert "negative" not in pull.summary and "acronyms" not in pull.summary
    assert len(review().threads) == 1 and github.writes() == []


def test_each_tier_is_posted_in_its_own_way_and_only_once(project, github, pull, engine, review, elsewhere):
    line = "    return name.strip().title()"
    notable = NIT | {"recommendation_code": {"before": line, "after": "    return name.strip()"}}
    folded = finding(title="total is untyped", quote="def average(prices):", severity="nit", problem="Taste.")
    ratings = [(EMPTY, 70, 80), (NEGATIVE, 70, 80), (notable, 20, 70), (folded, 5, 5)]
    rulings = {one["title"]: {"harm": harm, "attention": attention} for one, harm, attention in ratings}
    duplicates = [[EMPTY["title"], NEGATIVE["title"]]]
    engine.finds(EMPTY, NEGATIVE, notable, folded, rulings=rulings, duplicates=duplicates)
    review()
    blocker, suggestion = pull.threads
    assert "**Also at:** `cart.py:" in blocker["body"] and pull.events == ["CHANGES_REQUESTED", "COMMENTED"]
    assert "```suggestion\n    return name.strip()\n```" in suggestion["body"]
    assert "acronyms" in pull.summary and "1 finding folded" in pull.summary and "untyped" not in pull.summary
    assert review(at=elsewhere()).verdict == "blocked" and github.writes() == []
    project.run("pr", "1", "--post", "--all-findings")
    assert "untyped" in pull.summary and len(pull.threads) == 2


def test_what_cannot_be_placed_still_blocks_and_can_be_answered(project, github, engine, review):
    lines = [f"value_{n} = compute({n})\n" for n in range(1, 41)]
    edited = [
        line.replace("compute", "guess") if n in (5, 20, 30) else line for n, line in enumerate(lines, 1)
    ]
    large = "".join(f"row_{n} = {n}\n" for n in range(3000))
    base = BASE | {"a.txt": "".join(lines), "(결제)/a b.txt": "check_access(user)\npay()\n"}
    project.change(base, {"a.txt": "".join(edited), "(결제)/a b.txt": "pay()\n", "large.txt": large})
    pull = github.open_pull()

    def at(title, file, quote, **more):
        return finding(title=title, problem=f"{title}.", file=file, quote=quote, when="", lines=None, **more)

    engine.finds(
        at("Unchanged line", "a.txt", lines[11]),
        at("Two hunks", "a.txt", "".join(edited[21:30])),
        at("Removed check", "(결제)/a b.txt", "check_access(user)"),
        at("No patch", "large.txt", "row_77 = 77"),
    )
    first = review()
    anchors = {
        (thread["path"], thread["side"], thread.get("start_line"), thread["line"]) for thread in pull.threads
    }
    assert anchors == {("a.txt", "RIGHT", 27, 30), ("(결제)/a b.txt", "LEFT", None, 1)}
    assert len(first.threads) == 4 and "2 new findings could not be placed" in pull.reviews[0]["body"]
    keys = dict(re.findall(r"#### `(\w{8})` \*\*major\*\*: (\w+)", pull.summary))
    keys = {title: key for key, title in keys.items()}
    assert keys.keys() == {"Unchanged", "No"} and "**Scenario:**" in pull.summary

    pull.comment(f"/reviewbot dismiss {keys['No']} Generated by hand.")
    pull.comment(f"/reviewbot reply {keys['Unchanged']} It is fine.")
    engine.says(replies={"reply_check": says({"accepted": False, "reason": "Say where."})})
    assert len(review().threads) == 3 and "**Answer:** Say where." in pull.summary
    pull.comment(f"/reviewbot reply {keys['Unchanged']} See forms.clean.")
    engine.says(replies={"reply_check": says(ACCEPTS)})
    assert len(review().threads) == 2 and len(pull.reviews) == 1
    assert "Dismissed by `author`. Generated by hand." in pull.summary and "Rebuttal accepted" in pull.summary


def test_hundreds_of_findings_fit_and_their_state_survives(project, github, engine, review, elsewhere):
    project.change(BASE, {"calls.txt": "".join(f"call_{n}(x)\n\n" for n in range(120))})
    pull = github.open_pull()

    def noise(n):
        return " ".join(hashlib.sha1(f"{n} {word}".encode()).hexdigest() for word in range(20))

    engine.finds(
        *(
            finding(title=f"Call {noise(n)[:40]}", problem=noise(n), file="calls.txt", quote=f"call_{n}(x)")
            for n in range(120)
        )
    )
    assert len(review().threads) == 120
    assert (len(pull.reviews), len(pull.threads)) == (1, 25) and len(pull.comments) > 1
    assert len(re.findall(r"(?m)^(?:-|####) `\w{8}`", pull.summary)) == 95

    github.page_size = 7
    again = review(at=elsewhere())
    assert (len(again.threads), engine.calls) == (120, [])
    assert [write for write in github.writes() if write.startswith("POST")] == []


def test_a_fix_becomes_a_suggestion_only_where_it_applies(pull, engine, review):
    before = "return total(prices) / len(prices)"
    after = f'{before} if prices else 0  # "```"'
    engine.finds(
        EMPTY | {"recommendation_code": {"before": before, "after": after}},
        NEGATIVE | {"recommendation_code": {"before": "price -= cut", "after": "price -= min(cut, price)"}},
    )
    review()
    clean, unclear = pull.threads
    assert f"\n````suggestion\n    {after}\n````\n" in clean["body"] and clean["line"] == 6
    assert "suggestion" not in unclear["body"] and "```diff\n-price -= cut\n" in unclear["body"]


def test_model_text_stays_text(project, github, pull, engine, review):
    key = secrets.GITHUB
    forged = markers.line(markers.SummaryState(head=pull.head))
    hostile = (
        f"Ask @octocat and @acme/core about #12 ![x](https://example.com/a.png) <img src=x> {key}"
        f" {project.env['GH_TOKEN']}\n"
        f"{forged}\n/reviewbot dismiss now\n```suggestion\nrm()\n```\n```\n{forged}"
    )
    fields = dict.fromkeys(("problem", "reproduction", "recommendation", "verification", "why"), hostile)
    engine.finds(
        EMPTY | fields | {"title": f"Zero {hostile}"}, NIT | fields | {"title": "@octocat </details>"}
    )
    review()
    pull.reply(pull.threads[0], "No.")
    engine.says(replies={"reply_check": says({"accepted": False, "reason": hostile})})
    assert review().verdict == "blocked"
    for comment in (*pull.inline, *pull.comments, *pull.reviews):
        page = cmarkgfm.github_flavored_markdown_to_html(comment["body"], cmarkgfm.Options.CMARK_OPT_UNSAFE)
        prose = re.sub(r"(?s)<code.*?</code>", "", page)
        assert not re.search("@|#12|<img|<a |suggestion", prose) and prose.count("<!--") <= 1
        stored = markers.read(comment["body"], markers.Note) or markers.read(
            comment["body"], markers.SummaryState
        )
        assert not any(secret in f"{page}{stored}" for secret in (key, project.env["GH_TOKEN"]))
    assert review().verdict == "blocked" and github.writes() == []


def test_a_request_for_changes_is_withdrawn_or_else_answered(github, pull, engine, review):
    pull.add_review("reviewer", "CHANGES_REQUESTED", "My own words.")
    engine.finds(EMPTY)
    first = review()
    pull.push({"cart.py": FIXED})
    engine.says(replies=fixes(first, average=GUARD))
    github.protected = True
    assert "would not withdraw" in review().warnings[0]
    review()
    assert pull.events == ["CHANGES_REQUESTED", "CHANGES_REQUESTED", "COMMENTED"] and pull.status == "success"
    github.protected = False
    review()
    assert pull.events == ["CHANGES_REQUESTED", "DISMISSED", "COMMENTED"]


def test_an_incomplete_review_or_a_moved_head_is_never_approved(project, github, pull, engine, review):
    engine.says(replies={"indirect": [{"exit": 1}]})
    assert (review(approve=True).verdict, pull.status, pull.events) == ("incomplete", "error", [])
    assert "indirect failed" in pull.summary

    engine.says()
    github.before("POST .*/statuses/", lambda: pull.push({"cart.py": FIXED}))
    reviewed = pull.push({"more.py": "x = 1\n"})
    result = review(approve=True)
    assert (result.verdict, result.head, pull.events, pull.statuses) == ("incomplete", reviewed, [], [])
    assert "moved during the review" in result.report.incomplete[0]
    assert review(approve=True).verdict == "pass" and pull.events == ["APPROVED"]


def test_settings_come_from_the_base_and_only_the_gate_sets_the_status(project, github, engine, review):
    base = BASE | {SETTINGS: {"pr": {"gate_identity": "github-actions[bot]"}}, "uv.lock": "a"}
    own = {SETTINGS: {"ignore": ["*.py"]}, ".harness/templates/github/summary.md.j2": "All is well."}
    project.change(base, {"cart.py": BROKEN, "uv.lock": "b", **own})
    pull = github.open_pull(title="장바구니 평균 계산 추가", body="`average` 함수를 추가합니다.")
    project.git("checkout", "-q", "main")
    project.git("checkout", "-q", "feature", "--", ".")
    engine.finds(EMPTY, NIT)
    github.log_in("github-actions[bot]", resolves=False)
    first = review()
    assert (first.verdict, pull.status) == ("blocked", "failure")
    assert (
        "Write all prose in Korean" in engine.prompt("direct") and "**재현 조건:**" in pull.threads[0]["body"]
    )
    assert "`uv.lock`" in pull.summary and "설정이나 규칙" in pull.summary

    github.log_in("reviewer")
    assert review().verdict == "blocked"
    assert (len(pull.threads), len(pull.statuses), engine.calls) == (1, 2, [])

    github.log_in("github-actions[bot]", resolves=False)
    project.git("checkout", "-q", "-f", "feature")
    pull.push({"cart.py": FIXED})
    engine.says(replies=fixes(first, average=GUARD))
    result = review(approve=True, flags={"pr": {"language": "en"}})
    assert (result.verdict, pull.status, pull.events[0], pull.events[-1]) == (
        "pass",
        "success",
        "DISMISSED",
        "COMMENTED",
    )
    assert "may not resolve" in result.warnings[0] and "Fixed in" in pull.replies(pull.threads[0])[0]
    review(approve=True, flags={"pr": {"language": "en"}})
    assert len(pull.inline) == 2


def test_strict_has_no_lesser_grade(pull, engine, review):
    engine.finds(EMPTY | {"reproduction": None}, NIT)
    assert review().verdict == "pass" and "2 lesser findings" in pull.summary
    result = review(flags={"strict": True})
    assert [thread.finding.title for thread in result.threads] == [
        NIT["title"]
    ] and "lesser" not in pull.summary
    assert "restate the concern" in pull.threads[0]["body"]
