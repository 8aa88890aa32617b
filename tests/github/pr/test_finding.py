"""Tests how the repository, pull request, token and language are chosen."""

from types import SimpleNamespace

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.git.repo import Repo
from reviewbot.github.api import address, login
from reviewbot.github.api.address import Address
from reviewbot.github.api.connect import connect, of_branch
from reviewbot.github.api.pulls import Pull
from reviewbot.github.pr import intent
from reviewbot.masking.masker import Masker
from tests.support import secrets

SHOP = Address("github.com", "acme", "shop")
CORP = Address("git.example.com", "acme", "shop")


@pytest.mark.parametrize(
    "url",
    [
        "https://user:secret@GitHub.com/acme/shop.git/",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop",
    ],
)
def test_every_form_of_remote_url_is_understood(url):
    assert address.of_url(url) == SHOP


@pytest.mark.parametrize(
    ("word", "named", "environ", "expected"),
    [
        ("#12", "acme/shop", {"GH_REPO": "other/one"}, (SHOP, 12)),
        ("12", None, {"GH_REPO": "git.example.com/acme/shop"}, (CORP, 12)),
        (None, "acme/shop", {"GH_HOST": "git.example.com"}, (CORP, None)),
        (
            "1",
            None,
            {"GITHUB_REPOSITORY": "acme/shop", "GITHUB_API_URL": "https://api.github.com"},
            (SHOP, 1),
        ),
        ("https://www.github.com/acme/shop/pull/7#discussion_r1", "other/one", {}, (SHOP, 7)),
    ],
)
def test_a_pull_request_is_found_by_number_name_or_url(word, named, environ, expected):
    assert address.locate(word, named, None, environ) == expected


@pytest.mark.parametrize(
    ("word", "named"),
    [
        ("0", "a/b"),
        ("main", "a/b"),
        ("https://github.com/a/b/issues/1", None),
        ("1", "shop"),
        ("1", "a/.."),
        ("1", None),
    ],
)
def test_bad_input_has_a_remedy(word, named):
    with pytest.raises(ReviewbotError) as caught:
        address.locate(word, named, None, {})
    assert caught.value.hint


def located(project, monkeypatch, url, environ):
    """Where `pr 1` looks. A stand-in for ssh knows an alias of GitHub, and a gateway to the company's."""
    hosts = "work) echo hostname github.com;; git.example.com) echo hostname gateway.example.com;;"
    (project.bin / "ssh").write_text(f'#!/bin/sh\ncase "$2" in {hosts} esac\n')
    (project.bin / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", project.env["PATH"])
    project.git("config", "url.http://proxy.example.com:9989/.insteadOf", "https://github.com/")
    project.git("config", "url.https://git.example.com/.insteadOf", "corp:")
    project.git("remote", "add", "origin", url)
    return address.locate("1", None, Repo.discover(project.root), project.env | environ)[0]


@pytest.mark.parametrize(
    ("url", "environ", "expected"),
    [
        ("https://github.com/acme/shop", {}, SHOP),
        ("work:acme/shop", {}, SHOP),
        ("corp:acme/shop", {}, CORP),
        ("git@git.example.com:acme/shop", {}, CORP),
        ("git@git.example.com:acme/shop", {"GH_HOST": CORP.host}, CORP),
        ("git@gateway.example.com:acme/shop", {"GH_HOST": CORP.host}, CORP),
        ("git@github.com:acme/shop", {"GH_HOST": CORP.host}, SHOP),
    ],
)
def test_the_way_to_a_host_is_not_taken_for_the_host(project, monkeypatch, url, environ, expected):
    assert located(project, monkeypatch, url, environ) == expected


@pytest.mark.parametrize(
    ("url", "forge"),
    [
        ("git@gitlab.com:acme/shop.git", "GitLab"),
        ("https://gitlab.example.com/acme/group/shop.git", "GitLab"),
        ("https://me@dev.azure.com/acme/shop/_git/shop", "Azure DevOps"),
    ],
)
def test_another_forge_is_named_with_what_works_there(project, monkeypatch, url, forge):
    with pytest.raises(ReviewbotError, match=f"origin is on {forge}") as caught:
        located(project, monkeypatch, url, {"GH_HOST": CORP.host})
    assert "reviewbot diff" in caught.value.hint and "gh auth" not in caught.value.hint


def test_pr_leaves_its_base_for_later_reviews(project, engine, pull):
    assert project.run("pr", "1", "--no-post").code == 0
    reason = project.review().json["metadata"]["base_reason"]
    assert reason.endswith("main, because the pull request goes there.")


def test_the_branchs_pull_request_is_found_upstream(project, github, pull):
    project.git("remote", "rename", "origin", "upstream")
    project.git("remote", "add", "origin", "git@github.com:author/shop.git")
    pull.fork = True

    def number():
        repo = Repo.discover(project.root)
        return of_branch(connect(repo, project.env)[0], repo)

    assert number() == 1
    project.git("checkout", "-q", "-b", "other")
    with pytest.raises(ReviewbotError, match="other has no open pull request in acme/shop"):
        number()
    project.git("config", "branch.other.merge", "refs/heads/feature")
    assert number() == 1
    project.commit({})  # The branch is now stacked on the pull request's branch.
    with pytest.raises(ReviewbotError, match="no open pull request"):
        number()
    project.git("config", "branch.other.merge", "refs/pull/8/head")
    assert number() == 8


def test_a_colleagues_branch_of_the_same_name_is_not_taken(project):
    project.change({"a": "1"}, {"a": "2"})
    project.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    project.git("remote", "add", "colleague", "git@github.com:colleague/shop.git")
    repo = Repo.discover(project.root)
    opened = {"acme": (1, repo.head), "colleague": (2, "f" * 40)}

    def pages(path, head, state):
        owner, _, name = head.partition(":")
        return [{"number": opened[owner][0], "head": {"ref": name, "sha": opened[owner][1]}}]

    client = SimpleNamespace(address=SHOP, pages=pages)
    assert of_branch(client, repo) == 1
    opened["acme"] = (1, "e" * 40)
    with pytest.raises(ReviewbotError, match="several open pull requests"):
        of_branch(client, repo)


TOKENS = {"GH_TOKEN": "gh", "GITHUB_TOKEN": "actions", "GH_ENTERPRISE_TOKEN": "corp"}
CLOUD = "https://api.github.com"
CORP_API = {"GITHUB_API_URL": "https://git.example.com/api/v3"}


@pytest.mark.parametrize(
    ("host", "environ", "api", "token"),
    [
        ("github.com", TOKENS, "https://api.github.com", "gh"),
        ("acme.ghe.com", {"GITHUB_TOKEN": "actions\n"}, "https://api.acme.ghe.com", "actions"),
        ("git.example.com", TOKENS | {"GH_HOST": "git.example.com"}, CORP_API["GITHUB_API_URL"], "corp"),
        ("git.example.com", {"GITHUB_TOKEN": "actions"} | CORP_API, CORP_API["GITHUB_API_URL"], "actions"),
        ("github.com", {"GITHUB_TOKEN": "actions"} | CORP_API, "https://api.github.com", "stored-github.com"),
        (
            "git.example.com",
            {"GH_TOKEN": "gh"} | CORP_API,
            CORP_API["GITHUB_API_URL"],
            "stored-git.example.com",
        ),
        ("github.com", {"GH_ENTERPRISE_TOKEN": "corp", "GITHUB_API_URL": CLOUD}, CLOUD, "stored-github.com"),
        ("example.org", TOKENS, "https://example.org/api/v3", "stored-example.org"),
        ("example.org", TOKENS | CORP_API, "https://example.org/api/v3", "stored-example.org"),
    ],
)
def test_a_token_goes_only_to_its_host(tmp_path, host, environ, api, token):
    (tmp_path / "gh").write_text('#!/bin/sh\necho "${GH_ENTERPRISE_TOKEN:-${GITHUB_TOKEN:-stored-$4}}"\n')
    (tmp_path / "gh").chmod(0o755)
    found = login.find(host, environ | {"PATH": str(tmp_path)})
    assert (found.api, found.token) == (api, token) and "token=" not in repr(found)


@pytest.mark.parametrize("environ", [{"GITHUB_API_URL": "http://git.example.com"}, {"GH_TOKEN": "a\nb"}])
def test_a_token_is_not_sent_carelessly(environ):
    with pytest.raises(ReviewbotError, match="token"):
        login.find("github.com", TOKENS | environ)


def described(title, body=""):
    branch = {"ref": "main", "sha": "0" * 40}
    return Pull(number=1, state="open", title=title, body=body, head=branch, base=branch)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Add a retry to the payment client", "en"),
        ("Fix the crash when the name is 김", "en"),
        ("fix(cart): 빈 장바구니 오류 수정", "ko"),
        ("注文の合計を修正する", "ja"),
        ("修复订单总额", "zh"),
        ("Исправить отображение кнопки 확인 в форме заказа", "ru"),
        ("Виправити суму замовлення і кошик", "uk"),
        ("Behebt den Fehler, wenn der Warenkorb leer ist", "de"),
        ("Corrige le total pour les paniers vides", "fr"),
        ("WIP `합계 계산 함수`", None),
    ],
)
def test_the_language_is_guessed_from_the_pull_requests_prose(text, language):
    assert intent.language(described(text)) == language


def test_the_intent_is_masked_before_it_is_cut(scanner):
    long = "word " * 675 + secrets.GITHUB
    stated = intent.stated("", described("Title", long), [long[1200:]], Masker(scanner, {}).mask)
    assert secrets.GITHUB[:12] not in stated and stated.count("REDACTED_SECRET") == 2
    assert intent.stated("", described("Title", long), [], str).endswith("word ")


def test_only_this_repositorys_issues_are_read(project, github):
    for title in ("Itself", "Mentioned", "Closed by URL"):
        github.add_issue(title, "Details.")
    client, _ = connect(None, project.env, named="acme/shop")
    body = "See #2. Fixes other/secret#2, closes https://github.com/acme/shop/issues/3 and fixes #404."
    [closed] = intent.linked_issues(client, described("Title", body))
    assert "Closed by URL" in closed
    assert "Mentioned" in intent.linked_issues(client, described("Part of #2"))[0]
