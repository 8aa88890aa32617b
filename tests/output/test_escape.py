"""Checked against markdown-it-py, and against cmark-gfm, which is GitHub's own parser."""

import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reviewbot.core.text import one_line, printable, show_path
from reviewbot.output import escape, markdown
from reviewbot.storage.library import Library
from tests.output import samples

PIECES = [
    *"`~*_#@<>[]()!|\\&$:=+-./ \t\n\r\x1b\ufeff\xa0a1한",
    *[
        "```",
        "~~~",
        "``",
        "\n\n",
        "    ",
        "- ",
        "1. ",
        "> ",
        "# ",
        "---",
        "|-|",
        ":-",
        "[ ]",
        "[^1]",
        "[a]: ",
    ],
    *["<!--", "-->", "<b>", "</details>", "<img src=x>", "](x)", "&#64;", "&lt;", "@me", "#12", "GH-3"],
    *["http://example.com", "www.example.com", "a@example.com", "suggestion", "mermaid", "**", "\\|"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20)
MARKDOWN_IT = MarkdownIt("commonmark").enable(["table", "strikethrough"])
LIVE = re.compile(r"@|#[0-9]|gh-[0-9]|://|www\.", re.IGNORECASE)


def github(text):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    extensions = ["table", "autolink", "strikethrough", "tasklist"]
    return cmarkgfm.markdown_to_html_with_extensions(text, options, extensions)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.classes, self.text, self.prose, self._in_code = [], set(), "", "", False
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.classes |= {value for name, value in attrs if name == "class"}
        self._in_code = tag == "code"
        self.prose += " "

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_comment(self, data):
        self.tags.append("comment")

    handle_pi = handle_decl = unknown_decl = handle_comment

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self._in_code else data


def pages(text):
    return [Page(render(text)) for render in (MARKDOWN_IT.render, github)]


def letters(text):
    return re.sub(r"[\s`\ufeff]", "", text)


@settings(max_examples=600)
@given(texts)
@example("- # heading\n1. > quote\n- [x] task\n- - -")
@example("a | b\n:-|-:\n\nsetext\n===")
@example("```suggestion\nx\n```\n~~~mermaid\ngraph\n")
@example("`a`@me`b` \\`<b>` " + "`" * 90 + "<b>" + "`" * 90)
def test_paragraphs_make_nothing_but_text_code_and_lists(text):
    for page in pages(f"{escape.paragraphs(text)}\n\n## Next"):
        assert page.tags[-1] == "h2"
        assert set(page.tags[:-1]) <= {"p", "code", "pre", "ul", "ol", "li"}
        assert not LIVE.search(page.prose)
        assert not page.classes & {"language-suggestion", "language-mermaid"}


@settings(max_examples=600)
@given(texts)
@example("title #")
@example("\ufeff# title")
def test_inline_text_reads_as_typed_wherever_it_stands(text):
    escaped = escape.inline(text)
    frames = {
        f"{escaped}\n\nend": ["p", "p"] if escaped else ["p"],
        f"### {escaped}\n\nend": ["h3", "p"],
        f"- {escaped}\n\nend": ["ul", "li", "p"],
        f"|{escape.cell(escaped)} |end|\n|-|-|": ["table", "thead", "tr", "th", "th"],
    }
    for source, tags in frames.items():
        for page in pages(source):
            assert [tag for tag in page.tags if tag != "code"] == tags
            assert letters(page.text) == letters(one_line(text)) + "end"
            assert not LIVE.search(page.prose)


@given(texts.filter(str.strip))
def test_a_path_is_one_exact_code_span_in_a_table(path):
    for page in pages(f"|{escape.cell(escape.code(path))}|\n|-|"):
        assert page.tags == ["table", "thead", "tr", "th", "code"]
        assert page.text.strip("\n") == show_path(path)


def test_a_path_with_every_length_of_backtick_run_stays_code():
    path = "<b>".join("`" * length for length in range(1, 85))
    assert [page.tags for page in pages(escape.code(path))] == [["p", "code"]] * 2


@given(texts)
def test_a_fence_holds_its_code_unaltered(code):
    fenced = escape.fence(code, "suggestion")
    assert fenced.partition("\n")[2].rpartition("\n")[0] == code
    assert [page.tags for page in pages(f"{fenced}\n\nend")] == [["pre", "code", "p"]] * 2
    assert MARKDOWN_IT.parse(escape.block(code))[0].content == printable(code) + "\n"


def test_a_run_longer_than_github_counts_does_not_close_the_fence():
    assert [page.tags for page in pages(escape.block("`" * 300 + "\n<b>"))] == [["pre", "code"]] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If a < b, max_retries is 3 (not 4.5)! It's a * b & c - d.", None),
        ("Call `get(a[0], <b>)`: it fails.", None),
        ("1. Sign in.\n2. Pay.\n\n- one\n- two", None),
        ("Use:\n\n```python\nif a:\n    b()\n```", None),
        ("Ask @ann (see #12).", "Ask `@ann` (see `#12`)."),
        ("Read https://example.com/a_b.", "Read `https://example.com/a_b`."),
        ("@shared_task는 재시도합니다", "`@shared_task`는 재시도합니다"),
        ("__init__ returns List<T>", r"\_\_init\_\_ returns List&lt;T>"),
    ],
)
def test_ordinary_text_stays_readable(text, expected):
    assert escape.paragraphs(text) == (expected or text)


def outline(report):
    text = markdown.render(report, Library())
    return text, [[tag for tag in page.tags if re.fullmatch(r"h\d|table|tr|td", tag)] for page in pages(text)]


@settings(max_examples=40)
@given(texts)
def test_no_field_changes_the_shape_of_a_report(text):
    source, shape = outline(samples.saying(text + "x"))
    assert shape == outline(samples.saying("x"))[1]
    assert printable(source) == source
    allowed = re.compile("h[123]|p|strong|code|pre|[uo]l|li|t(able|head|body|[rhd])")
    for page in pages(source):
        assert all(allowed.fullmatch(tag) for tag in page.tags)
        assert not LIVE.search(page.prose)
