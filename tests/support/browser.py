"""Headless Chromium, as the system provides it, for the report's tests and benchmark."""

import shutil
from contextlib import contextmanager

_NAMES = "chromium", "chromium-browser", "google-chrome"
# The browser itself must not call home.
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"width": 360, "height": 740, "has_touch": True, "is_mobile": True}


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


@contextmanager
def opened(browser, path, width=1280, height=800, **device):
    """The page once its figures are drawn. Any console message or request fails on leaving."""
    faults, viewport = [], {"width": width, "height": height}
    with browser.new_page(viewport=viewport, offline=True, **device) as page:
        page.set_default_timeout(60_000)  # Milliseconds, with room for a busy machine.
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: faults.append(request.url))
        page.goto(path.as_uri())
        assert page.locator("body[data-ready]").count(), faults
        yield page
    own = (path.parent.as_uri(), "data:", "blob:")
    assert [fault for fault in faults if not fault.startswith(own)] == []


def column(page, table, name):
    """The texts that a table shows under a heading. The table "details" is any in that window."""
    host = "#details" if table == "details" else f"#{table}-table"
    return page.locator(f'{host} td[data-column="{name}"]').all_text_contents()


def told(page, figure):
    """All that a figure tells someone who goes through it with the keyboard."""
    drawing, texts = page.locator(f"#{figure}-figure svg"), []
    drawing.press("Home")
    for _ in range(drawing.locator("[data-mark]").count()):
        texts.append(page.text_content(f"#{figure}-figure .tip"))
        page.keyboard.press("ArrowRight")
    return texts


def downloaded(page, button):
    page.wait_for_timeout(120)  # Chromium drops any download past ten in a second.
    with page.expect_download() as waiting:
        button.click()
    return waiting.value.path().read_bytes()
