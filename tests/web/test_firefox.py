"""Each browser has rules of its own for putting typed text back into a form."""

import shutil

import pytest

from tests.web.viewing import address

pytestmark = pytest.mark.firefox


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    marionette = pytest.importorskip("marionette_driver.marionette", reason="`make test-firefox` installs it")
    folder = tmp_path_factory.mktemp("firefox")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        browser = marionette.Marionette(
            bin=program, headless=True, port=0, workspace=str(folder), gecko_log=str(folder)
        )
    browser.start_session()
    browser.timeout.implicit = 20
    yield browser
    browser.quit(in_app=False)
    browser.cleanup()


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


@pytest.mark.parametrize("how", ["back", "reload"])
def test_a_form_that_comes_back_never_overwrites_what_changed_meanwhile(firefox, web, how):
    memory = web.store.remember(f"After {how}, sessions last an hour")
    firefox.navigate(web.link(f"{address(memory)}/edit"))
    find(firefox, "[name=content]").send_keys(" or two")
    if how == "back":
        find(firefox, ".editor .primary").click()
        assert find(firefox, "[role=status]").text == "Saved."
    memory.path.write_text(theirs := memory.path.read_text() + "Admins get a week\n")

    if how == "back":
        firefox.go_back()
    else:
        firefox.refresh()
    assert "has changed since" in find(firefox, ".notice.warning").text
    find(firefox, "[name=tags]").send_keys("auth")
    find(firefox, ".editor .primary").click()

    assert "changed while you were editing" in find(firefox, ".problem:not([hidden])").text
    assert memory.path.read_text() == theirs
