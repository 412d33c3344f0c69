"""The viewer in real Chromium. A page that logs an error or asks another host for anything fails its test."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.kit import Agent
from tests.web.viewing import address, viewer

_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
# A page asks for news every second or two, and ignores clicks for half a second after an action.
_ASK_SOONER = "const later = setTimeout; setTimeout = (work, ms, ...rest) => later(work, Math.min(ms, 200), ...rest)"
_TAKE_CLICKS_AT_ONCE = "addEventListener('animationstart', () => document.getAnimations()[0].finish())"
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


@pytest.fixture(scope="module")
def context(browser):
    """One for all tests, since each is a window with a cache of its own."""
    with browser.new_context() as it:
        it.new_page()  # It keeps the window open between tests.
        yield it


@pytest.fixture
def page(context, web):
    troubles = []
    with context.new_page() as page:
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(f"http://{web.host}/") or troubles.append(sent.url))
        yield page
    assert context.cookies() == []
    assert [trouble for trouble in troubles if "409 (Conflict)" not in str(trouble)] == []


def test_a_new_store_from_its_empty_state_to_a_stop(browser, gitmem):
    """One viewer of its own, for what needs a quiet store."""
    with browser.new_context() as context:
        context.add_init_script(_ASK_SOONER)
        context.add_init_script(_TAKE_CLICKS_AT_ONCE)
        page = context.new_page()
        with viewer(gitmem) as web:
            page.goto(web.url)
            expect(page.locator(".empty")).to_contain_text("gitmem install")
            (code := gitmem.project / "pool.py").write_text("LIMIT = 20")
            memory = web.store.remember("LIMIT in pool.py is 20")
            expect(page.locator(".rows")).to_contain_text("LIMIT in")

            expect(page.locator(".dot")).to_be_hidden()
            code.write_text("LIMIT = 50")
            page.goto(web.link("/review"))
            expect(page.locator(".dot")).to_be_visible()
            page.get_by_role("button", name="Edit…").click()
            page.get_by_label("Text").fill("LIMIT in pool.py is 50")
            page.keyboard.press("Control+Enter")
            expect(page.get_by_role("status")).to_have_text("Edited: LIMIT in pool.py is 50")
            expect(page.locator(".empty")).to_contain_text("Nothing to review")
            expect(page.locator(".dot")).to_be_hidden()

            page.goto(web.link(f"{address(memory)}/edit"))
            page.get_by_label("Text").fill("Typed before the restart")
        with viewer(gitmem, "--no-browser", "--port", web.host.partition(":")[2]) as web:
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("alert")).to_contain_text("stopped or restarted")
            expect(page.get_by_label("Text")).to_have_value("Typed before the restart")

            web.store.update(web.store.get(memory.id), content="LIMIT in pool.py is 70")
            page.get_by_label("paste the address").fill(web.url.replace("127.0.0.1", "localhost"))
            with context.expect_page() as opened:
                page.get_by_role("button", name="Go on there").click()
            page = opened.value
            expect(page.get_by_label("Text")).to_have_value("Typed before the restart")
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("alert")).to_contain_text("changed while you were editing")
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("status")).to_have_text("Saved.")
            assert web.store.get(memory.id).content == "Typed before the restart"


def test_saving_again_after_back_shows_what_changed_meanwhile(page, web):
    memory = web.store.remember("Sessions last an hour")
    page.goto(web.link(address(memory)))
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("Sessions last a day")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    memory.path.write_text(memory.path.read_text() + "Admins get a week\n")

    page.go_back()
    expect(page.get_by_label("Text")).to_have_value("Sessions last a day")
    page.get_by_role("button", name="Save").click()

    expect(page.locator("del")).to_have_text("Admins get a week")
    assert "Admins get a week" in memory.path.read_text()


def test_a_double_click_is_one_decision_however_slow(page, web):
    store = web.store.acting(repo="doubts")
    for text in ("Owls hunt mice", "Bees make wax", "Cats like boxes"):
        store.remember(text, type="belief")
    page.goto(web.link("/review?repo=doubts"))
    forget = page.get_by_role("button", name="Forget").first

    forget.dblclick()
    expect(page.get_by_role("status")).to_contain_text("Forgot: ")
    assert len(store.cards()) == 2
    # The second click may as well come when the next page is already there.
    page.add_init_script("addEventListener('animationstart', () => document.getAnimations()[0].pause())")
    forget.click()
    expect(page.locator(".item")).to_have_count(1)
    box = forget.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.keyboard.press("u")

    expect(page.get_by_role("status")).to_have_text("Undone.")
    assert len(store.cards()) == 2


def test_forget_asks_and_restore_brings_it_back(page, web):
    memory = web.store.remember("Deploys are frozen in December")
    page.goto(web.link(address(memory)))

    page.get_by_role("button", name="Forget…").click()
    page.keyboard.type("No more\n")
    expect(page.locator("#history")).to_contain_text("No more")
    assert not memory.path.exists()
    page.get_by_role("button", name="Restore", exact=True).dblclick()

    expect(page.get_by_role("status")).to_have_text("Restored.")
    assert memory.path.exists()


def test_a_filter_takes_typing_and_is_part_of_the_address(page, web):
    for tag in ("damson", "dates", "echo"):
        web.store.remember(f"Tagged {tag}", tags=[tag])
    page.goto(web.url)

    page.get_by_label("Tag", exact=True).focus()
    page.keyboard.type("date", delay=150)
    expect(page.locator(".rows .title")).to_have_text(["Tagged dates"])
    page.reload()

    expect(page.locator(".rows .title")).to_have_text(["Tagged dates"])


def test_several_are_selected_changed_forgotten_and_restored(page, web):
    store = web.store.acting(repo="bulk")
    first, second = store.remember("Alpha", expires="2099-01-01"), store.remember("Beta")
    page.add_init_script(_ASK_SOONER)
    page.add_init_script(_TAKE_CLICKS_AT_ONCE)
    page.goto(web.link("/?repo=bulk"))
    page.get_by_label("Select: Alpha").check()
    store.remember("Gamma")
    page.get_by_label("Select: Gamma").check()

    page.get_by_role("button", name="Tags…").click()
    page.keyboard.type("greek\n")
    expect(page.get_by_role("status").first).to_have_text("Tagged 2 memories.")
    assert [store.get(each.id).tags for each in (first, second)] == [("greek",), ()]

    page.get_by_label("Select: Beta").check()
    page.get_by_role("button", name="All", exact=True).click()
    page.get_by_role("button", name="Forget…").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").first).to_have_text("Forgot 3 memories.")
    page.get_by_role("link", name="Forgotten").click()
    page.get_by_label("Select: Alpha").check()
    page.get_by_role("button", name="Restore").click()
    expect(page.locator(".rows .title")).to_have_count(2)

    page.goto(web.link(f"{address(first)}/edit"))
    page.get_by_role("button", name="Never").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert store.get(first.id).expires is None


def test_the_overview_left_open_shows_what_doctor_finds(page, web):
    page.add_init_script(_ASK_SOONER)
    page.goto(web.link("/overview"))
    expect(page.locator(".health li").first).to_be_visible()

    broken = web.machine.write("acme--shop/fact/broken.md", "---\ntags: [a\n---\nText\n")

    expect(page.locator(".health")).to_contain_text("broken.md")
    broken.unlink()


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
    expect(page.get_by_label("Text")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Staging listens on port 9090")
    page.keyboard.press("Control+Enter")

    expect(page.locator("#history [open] ins")).to_have_text(["Staging listens on port 9090"])
    assert web.store.get(memory.id).content == "Staging listens on port 9090"


def test_the_timeline_follows_a_session_as_it_happens(page, web):
    web.store.remember("Thumbnails are cropped by the imgproxy sidecar")
    web.store.index()
    page.add_init_script(_ASK_SOONER)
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

    for path in ("/", address(memory), "/new", "/forgotten", "/sessions", "/review", "/overview"):
        page.goto(web.link(path))
        expect(page.locator("body")).not_to_have_attribute("data-pending", "")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 26)")
