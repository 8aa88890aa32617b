import time

import pytest
import requests
import responses

from reviewbot.github.api.address import Address
from reviewbot.github.api.client import WRITES_A_MINUTE, Client, GitHubError
from reviewbot.github.api.login import Login
from reviewbot.github.api.pulls import PullApi

API = "https://api.github.com:443"
REPO = f"{API}/repos/acme/shop"


@pytest.fixture
def server():
    with responses.RequestsMock() as mock:
        yield mock


@pytest.fixture
def naps(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and taken.append(seconds))
    return taken


@pytest.fixture
def client(naps):
    return Client(Address("github.com", "acme", "shop"), Login("https://api.github.com", "t0ken", "GH_TOKEN"))


def test_pages_follow_the_link_but_never_to_its_host(server, client, naps):
    server.get(f"{REPO}/pulls", json=[1], headers={"Link": '<https://example.org/x?page=2>; rel="next"'})
    server.get(f"{REPO}/pulls", json=[2], headers={"Link": f'<{REPO}/pulls?page=1>; rel="prev"'})
    assert list(client.pages("pulls", state="all")) == [1, 2] and naps == []
    request = server.calls[1].request
    assert request.params == {"state": "all", "per_page": "100", "page": "2"}
    assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"


@pytest.mark.parametrize(
    "failure", [{"status": 502, "body": "<html>"}, {"body": requests.ReadTimeout("slow")}]
)
def test_a_read_is_tried_again_and_a_write_is_not(server, client, failure):
    server.get(f"{REPO}/pulls/1", **failure)
    server.get(f"{REPO}/pulls/1", json={"number": 1})
    server.post(f"{REPO}/issues", **failure)
    assert client.get("pulls/1") == {"number": 1}
    with pytest.raises(GitHubError, match="POST issues"):
        client.write("POST", "issues", title="x")
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("status", "headers", "body", "pause"),
    [
        (429, {"Retry-After": "7"}, {}, 7),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "+20"}, {}, 21),
        (403, {}, {"message": "You have exceeded a secondary rate limit"}, 60),
        (422, {"Retry-After": "3"}, {"errors": [{"code": "abuse"}]}, 3),
    ],
)
def test_a_short_rate_limit_is_waited_out(server, client, naps, status, headers, body, pause):
    headers = {k: str(int(time.time()) + int(v)) if v[0] == "+" else v for k, v in headers.items()}
    server.post(f"{REPO}/issues", status=status, headers=headers, json=body)
    server.post(f"{REPO}/issues", json={"id": 1})
    assert client.write("POST", "issues", title="x") == {"id": 1} and naps == [pytest.approx(pause, abs=5)]


def test_a_long_rate_limit_names_its_end(server, client, naps):
    reset = int(time.time()) + 3000
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(reset)}
    server.post(f"{API}/graphql", headers=headers, json={"errors": [{"type": "RATE_LIMITED"}]})
    with pytest.raises(GitHubError, match="rate limit") as caught:
        client.graphql("query{viewer{login}}")
    assert time.strftime("%H:%M", time.localtime(reset + 1)) in caught.value.hint and naps == []


def test_writes_keep_below_the_limit_on_new_content(server, client, naps):
    server.post(f"{REPO}/issues", json={})
    for _ in range(WRITES_A_MINUTE + 1):
        client.write("POST", "issues", title="x")
    assert len(naps) == 1


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"status": 301, "headers": {"Location": "https://example.org/x"}}, "redirected"),
        ({"status": 307, "json": {"message": "Moved"}}, "307"),
        ({"body": "<html>Sign in to the hotel's network"}, "not JSON"),
        ({"json": {"number": 1}}, "not understood"),
        ({"status": 400, "json": {"message": "Bad header t0ken"}}, r"Bad header \[token\]"),
    ],
)
def test_an_odd_answer_is_a_clear_error(server, client, answer, message):
    server.get(f"{REPO}/pulls/1", **answer)
    with pytest.raises(GitHubError, match=message):
        PullApi(client, 1).pull()
    assert all("example.org" not in call.request.url for call in server.calls)


def test_an_enterprise_server_is_reached_and_too_large_a_diff_has_no_patches(server, naps):
    client = Client(Address("git.example.com", "a", "b"), Login("https://git.example.com/api/v3", "t", ""))
    server.post("https://git.example.com:443/api/graphql", json={"data": 1})
    server.get("https://git.example.com:443/api/v3/repos/a/b/pulls/1/files", status=406, json={})
    assert (client.graphql("query{x}"), PullApi(client, 1).patches()) == (1, {})


def test_threads_are_read_across_pages(github, pull):
    github.page_size = 2
    pull.add_review("reviewer", "COMMENTED", comments=[{"path": "cart.py", "body": "Hm."}] * 5)
    client = Client(Address("github.com", "acme", "shop"), Login(github.url, github.account("x"), ""))
    assert list(PullApi(client, 1).threads()) == [thread["id"] for thread in pull.threads]


@pytest.mark.parametrize("answer", [{"status": 502}, {"status": 307, "json": {}}, {"body": "<html>"}])
def test_a_mutation_that_may_have_failed_is_an_error_and_is_sent_once(server, client, answer):
    server.post(f"{API}/graphql", **answer)
    with pytest.raises(GitHubError, match="POST graphql"):
        client.mutate("resolveReviewThread", threadId="T")
    assert len(server.calls) == 1


def test_a_wrapped_list_is_read_across_pages_and_a_failed_page_is_tried_again(server, client):
    url = f"{REPO}/commits/c/check-runs"
    server.get(url, json={"check_runs": [1]}, headers={"Link": f'<{url}?page=2>; rel="next"'})
    server.get(url, status=502)
    server.get(url, json={"check_runs": [2]})
    assert list(client.pages("commits/c/check-runs", "check_runs")) == [1, 2]
