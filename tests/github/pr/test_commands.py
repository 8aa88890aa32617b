"""Commands and questions on a pull request."""

from tests.github.shop import EMPTY


def test_help_and_unknown_commands_get_the_list_once(github, pull, engine, review, elsewhere):
    engine.finds(EMPTY)
    review()
    pull.comment("/reviewbot help")
    pull.reply(pull.threads[0], "/reviewbot dismis <b>no</b>")
    pull.comment("/reviewbot review")
    pull.comment("/reviewbot help", by="other[bot]")
    for _ in range(3):
        pull.comment("/reviewbot", by="stranger")
    review()
    lists = [comment["body"] for comment in pull.comments if "`/reviewbot defer`" in comment["body"]]
    _, unknown = pull.replies(pull.threads[0])
    assert len(lists) == 2 and not engine.calls
    assert "`/reviewbot dismis` is not a command" in unknown and "still blocks" not in unknown
    assert review(at=elsewhere()).verdict == "blocked" and not github.writes()
