"""Headless Chromium, kept off the network."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browsing(program):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:

        def opened(address, width=1280, height=800):
            page = browser.new_page(viewport={"width": width, "height": height})
            page.errors, page.requests = [], []
            page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
            page.on("pageerror", lambda error: page.errors.append(str(error)))
            page.on("dialog", lambda dialog: page.errors.append(dialog.message) or dialog.dismiss())
            page.on("request", lambda request: page.requests.append(request.url))
            page.goto(address if isinstance(address, str) else address.as_uri())
            return page

        yield opened
