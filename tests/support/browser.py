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


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


@contextmanager
def opened(browser, path, width=1100):
    """The page once its charts are drawn. Any console message or request fails on leaving."""
    faults = []
    with browser.new_page(viewport={"width": width, "height": 900}, offline=True) as page:
        page.set_default_timeout(120_000)  # Milliseconds, with room for a busy machine.
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: faults.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        yield page
    own = (path.as_uri(), "data:", "blob:")
    assert [fault for fault in faults if not fault.startswith(own)] == []
