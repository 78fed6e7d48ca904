import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.web.hostile import build

QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@pytest.fixture(scope="module")  # while it runs, no other test can start an event loop
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[f"--disable-{each}" for each in QUIET])


@pytest.fixture
def page(chromium):
    """It fails its test on any console error, dialog or request to another place."""
    context, faults = chromium.new_context(reduced_motion="reduce"), []

    def guard(route):
        if route.request.url.startswith(("file://", "http://127.0.0.1:")):
            return route.continue_()
        faults.append(route.request.url)
        return route.abort()

    context.route("**/*", guard)
    page = context.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.discard()))
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def hostile(tmp_path_factory, executor):
    return build(tmp_path_factory.mktemp("hostile"), executor)
