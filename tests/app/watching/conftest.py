from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


# Playwright keeps an event loop running on this thread, so it must be gone before any async test.
@pytest.fixture(scope="module")
def launch():
    with sync_playwright() as playwright:
        yield cache(lambda path: playwright.chromium.launch(executable_path=path))


@pytest.fixture
def page(launch, outside_program):
    """Fails the test on a script error, a breach of the page's policy or a request to another host."""
    browser = launch(outside_program("chromium"))
    page, problems = browser.new_page(viewport={"width": 1400, "height": 860}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


@pytest.fixture
def in_background():
    with ThreadPoolExecutor() as pool:
        yield pool.submit
