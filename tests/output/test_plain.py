from reviewbot.output.plain import table, wrapped

ROWS = [("CR-001", "critical", "Any user can refund\nany order in the shop"), ("CR-2", "nit", "\x1b[2J")]


def test_a_table_is_whole_in_a_pipe_and_wraps_in_or_below_its_last_column():
    text = table(ROWS)
    assert wrapped(text, None).split("\n") == [
        "CR-001  critical  Any user can refund any order in the shop",
        "CR-2    nit       \\x1b[2J",
    ]
    assert wrapped(text, 50).split("\n")[:2] == [
        "CR-001  critical  Any user can refund any order in",
        "                  the shop",
    ]
    assert wrapped(text, 40).split("\n")[:2] == [
        "CR-001  critical",
        "    Any user can refund any order in the",
    ]


def test_commands_and_paths_are_never_broken():
    text = f"Run `reviewbot team resume --yes`, or read {'a/' * 20}b now."
    assert wrapped(text, 20).split("\n") == [
        "Run",
        "`reviewbot team resume --yes`,",
        "or read",
        f"{'a/' * 20}b",
        "now.",
    ]


def test_korean_is_aligned_and_wrapped_by_its_width_on_screen():
    text = table([("결제", "주문의 합계를 계산하고 결과를 돌려준다"), ("cart", "ok"), ("a", "ok")])
    assert wrapped(text, 30).split("\n") == [
        "결제  주문의 합계를 계산하고",
        "      결과를 돌려준다",
        "cart  ok",
        "a     ok",
    ]
