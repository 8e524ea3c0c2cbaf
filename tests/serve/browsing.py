"""The Chromium on PATH, headless."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
"""The first builds no window around a page, and so opens one in a third of the time. Ubuntu does not have it."""
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    assert path, "Chromium is not on PATH; scripts/test installs it"
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=path, args=_QUIET))
        browser.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def menu(page, name):
    page.get_by_label("Views").get_by_role("link", name=name).click()
