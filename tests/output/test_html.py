"""The page in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from reviewbot.core.text import printable
from reviewbot.output import html
from reviewbot.storage.library import Library
from tests.output import samples

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = (
    "\"'></pre></title></select></style></script><script>window.ran=1</script>"
    '<img src=x.png onerror="window.ran=1"> `<iframe>` [a](x.html) {{ 7*7 }} <!-- \u202e\x1b\n'
    "1. <svg onload=window.ran=1>\n```html\n</i><object>\n```"
)
EVERY = ["CR-001", "CR-002", "CR-003", "CR-004", "CR-005"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        stop = pytest.fail if os.environ.get("REVIEWBOT_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. The test fails if the page logs an error or asks for anything but itself."""
    path = tmp_path / "review.html"
    pages, problems = [], []

    def opened(report, **options):
        path.write_text(html.render(report, Library()), "utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert not problems


def shown(page):
    return page.locator(".finding:visible .labels .id").all_inner_texts()


def is_dark(page):
    colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    return int(colour.removeprefix("rgb(").partition(",")[0]) < 100


def test_the_verdict_comes_first_and_findings_stand_beside_their_code(visit):
    page = visit(samples.full(incomplete=["indirect timed out"]))
    assert page.locator("h2").all_inner_texts()[:2] == ["Blocked", "Incomplete"]
    card = page.locator("#finding-CR-001")
    assert [line.get_attribute("data-n") for line in card.locator("mark").all()] == ["42", "43", "44"]
    assert card.locator(".keyword").first.inner_text() == "def"
    assert "get_object_or_404" in card.locator("ins").inner_text()
    words, code = card.locator(".words").bounding_box(), card.locator(".code").bounding_box()
    assert words["y"] == code["y"] and words["x"] + words["width"] < code["x"]


def test_filters_combine_and_clear(visit):
    page = visit(samples.full())
    page.check("[value=major]")
    page.check("[value=nit]")
    assert shown(page) == ["CR-002", "CR-003", "CR-005"]
    page.check("[name=blocking]")
    assert shown(page) == ["CR-002"] and page.inner_text("#shown") == "1 of 5 shown"
    page.select_option("[name=category]", "performance")
    assert shown(page) == []
    page.get_by_role("button", name="Clear filters").click()
    assert shown(page) == EVERY
    for words, expected in [("ORDERS.ts await", ["CR-003"]), ("ownership", ["CR-001"]), ("judged", [])]:
        page.fill("[name=words]", words)
        assert shown(page) == expected
    page.locator(".top a").nth(1).click()
    assert shown(page) == EVERY and page.url.endswith("#finding-CR-002")


def test_folded_findings_wait_in_a_collapsed_section_that_a_search_opens(visit):
    page = visit(samples.ranked(1, 1, 2))
    assert shown(page) == ["CR-001", "CR-002"] and page.inner_text("#shown") == "2 of 4 shown"
    assert "shop/admin.py:7-8" in page.inner_text("#finding-CR-001")
    assert page.locator(".top a").count() == 2
    page.fill("[name=words]", "gateway_995")
    assert shown(page) == ["CR-004"] and "harm 10/100" in page.inner_text("#finding-CR-004")


def test_it_works_with_the_keyboard_alone(visit):
    page = visit(samples.full())
    for key in "jjjk":
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.id") == "finding-CR-002"
    page.keyboard.type("/json\n")
    assert shown(page) == ["CR-005"]
    for key in ("Escape", "Tab", "Space"):
        page.keyboard.press(key)
    assert shown(page) == ["CR-001"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_toggled(visit, scheme):
    page = visit(samples.report(), color_scheme=scheme)
    assert is_dark(page) == (scheme == "dark")
    page.click("#theme")
    assert is_dark(page) == (scheme == "light")


def test_without_javascript_everything_is_readable_and_no_control_is_dead(visit):
    page = visit(samples.full(), java_script_enabled=False)
    assert shown(page) == EVERY
    assert page.locator("button:visible, input:visible, select:visible, kbd:visible").count() == 0
    page.click("#dropped summary")
    assert page.get_by_text("the serializer requires it").is_visible()


@pytest.mark.parametrize("report", [samples.full(language="ko"), samples.saying("w" * 300)])
def test_a_phone_does_not_scroll_sideways(visit, report):
    page = visit(report, viewport={"width": 320, "height": 640})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_hostile_text_stays_text_even_without_the_policy(visit):
    names = """[...new Set([...document.querySelectorAll('*')].flatMap(
        node => [node.localName, ...node.getAttributeNames()]))]"""
    page = visit(samples.saying(HOSTILE), bypass_csp=True)
    assert set(page.evaluate(names)) <= set(visit(samples.saying("1. `a`\n```py\nif\n```")).evaluate(names))
    assert page.evaluate("[window.ran, document.scripts.length, document.styleSheets.length]") == [None, 1, 1]
    assert "<script>window.ran=1</script>" in page.locator(".finding h3").first.inner_text()
    text = page.text_content("body")
    assert printable(text) == text
    page.fill("[name=words]", "<svg onload")
    assert page.locator(".finding:visible").count() == 4


def test_the_policy_stops_a_script_or_an_image_that_got_in(browser, tmp_path):
    added = '<script>window.ran=1</script><img src="x.svg"></main>'
    (tmp_path / "x.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    path = tmp_path / "review.html"
    path.write_text(html.render(samples.report(), Library()).replace("</main>", added), "utf-8")
    page = browser.new_page()
    page.goto(path.as_uri())
    assert page.evaluate("[window.ran, document.images[0].naturalWidth]") == [None, 0]
