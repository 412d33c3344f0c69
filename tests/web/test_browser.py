"""The viewer in real Chromium. A page that logs an error or asks another host for anything fails its test."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.kit import Agent
from tests.web.viewing import address, viewer

_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("The browser tests need `chromium` on PATH.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=_QUIET.split()) as it,
    ):
        yield it


@pytest.fixture
def page(browser, web):
    troubles = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(f"http://{web.host}/") or troubles.append(sent.url))
        yield page
        assert context.cookies() == []
    assert troubles == []


def test_the_empty_state_gives_way_to_the_first_memory_and_a_stop_is_noticed(browser, gitmem):
    with browser.new_page() as page:
        with viewer(gitmem) as web:
            page.goto(web.url)
            expect(page.locator(".empty")).to_contain_text("gitmem install")
            web.store.remember("The first of many")
            expect(page.locator(".rows")).to_contain_text("The first of many")
        expect(page.get_by_role("alert")).to_contain_text("The viewer has stopped")


def test_search_open_and_edit_by_keyboard_alone(page, web):
    memory = web.store.remember("Staging listens on port 8080")
    web.store.remember("Prices are kept in cents")
    page.goto(web.link("/overview"))

    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.type("stag")
    expect(page.locator(".rows mark")).to_have_text(["Staging"])
    assert "q=stag" in page.url
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#history")).to_contain_text("Remember: Staging")
    page.keyboard.press("e")
    expect(page.locator("textarea")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Staging listens on port 9090")
    page.keyboard.press("Control+Enter")

    expect(page.locator("#history [open] ins")).to_have_text(["Staging listens on port 9090"])
    assert web.store.get(memory.id).content == "Staging listens on port 9090"


def test_a_filter_is_part_of_the_address(page, web):
    web.store.remember("Warm the cache first", type="procedure")
    page.goto(web.url)

    page.get_by_label("Type").select_option("procedure")
    expect(page.locator(".rows .title")).to_have_text(["Warm the cache first"])
    page.reload()

    expect(page.locator(".rows .title")).to_have_text(["Warm the cache first"])


def test_forget_asks_and_restore_brings_it_back(page, web):
    memory = web.store.remember("Deploys are frozen in December")
    page.goto(web.link(address(memory)))

    page.get_by_role("button", name="Forget…").click()
    page.keyboard.type("No more\n")
    expect(page.locator("#history")).to_contain_text("No more")
    assert not memory.path.exists()
    page.get_by_role("button", name="Restore", exact=True).click()

    expect(page.get_by_role("status")).to_have_text("Restored.")
    assert memory.path.exists()


def test_the_timeline_follows_a_session_as_it_happens(page, web):
    web.store.remember("Thumbnails are cropped by the imgproxy sidecar")
    web.machine("index")
    page.goto(web.link("/sessions"))
    agent = Agent(web.machine)

    assert agent.ask("Why are thumbnails cropped by imgproxy?")
    expect(page.locator(".timeline")).to_contain_text("imgproxy sidecar")
    agent.stop("The sidecar does it.")

    expect(page.locator(".timeline .title")).to_have_text(["Why are thumbnails cropped by imgproxy?"])


def test_what_a_memory_holds_stays_inert(page, web):
    tag = "<img src=x onerror=alert(1)>"
    text = f"{tag}\n\n<script>alert(2)</script> [go](javascript:alert(3)) ![pixel](https://example.invalid/p.png)"
    memory = web.store.remember(f"{text}\n\n</textarea>\n\n| a |\n|--:|\n| b |", tags=[tag], type="belief")

    for path in ("/", "/review", f"{address(memory)}/edit", address(memory)):
        page.goto(web.link(path))
        expect(page.locator("body:not([data-pending]) main")).to_contain_text("<script>alert(2)</script>")
        assert page.locator("main img, main script, a[href^=javascript]").count() == 0


def test_no_view_overflows_a_narrow_window_and_dark_is_dark(page, web):
    memory = web.store.remember(f"{'wide' * 60}\n\n```\n{'code ' * 60}\n```", tags=["long" * 20])
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")

    for path in ("/", address(memory), "/new", "/sessions", "/review", "/overview"):
        page.goto(web.link(path))
        expect(page.locator("body")).not_to_have_attribute("data-pending", "")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 26)")
