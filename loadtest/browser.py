"""`pinscribe review` and a real Chromium, for tests and load tests."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

LAPTOP = {"width": 1366, "height": 768}
PINSCRIBE = os.environ["TEST_PINSCRIBE"]


class Server:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.address = "127.0.0.1:0"

    def start(self) -> None:
        """At the same address as before, if it has run before."""
        command = [PINSCRIBE, "review", self.folder, "--listen", self.address]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.address = self.process.stdout.readline().split("/")[2]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def reviewing(folder: str) -> Iterator[tuple[Server, Browser]]:
    server = Server(folder)
    server.start()
    try:
        with sync_playwright() as playwright:
            path = os.environ["TEST_CHROMIUM"]
            yield server, playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
    finally:
        server.kill()


def sign_in(server: Server, browser: Browser, name: str, role: str = "Curator") -> Page:
    """In a browser profile of its own, by keyboard."""
    page = browser.new_context(viewport=LAPTOP).new_page()
    page.set_default_timeout(60_000)
    page.goto(f"http://{server.address}/")
    page.wait_for_selector("input:focus")
    page.keyboard.type(name)
    for key in ("Tab", role[0], "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("footer button")
    return page
