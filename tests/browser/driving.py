"""A real server and a real Chromium, for tests and benchmarks."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FRAME = '[data-testid="frame"]'


class Server:
    def __init__(self, project, *, port=0, command="serve", more=(), **options):
        arguments = [
            sys.executable,
            "-m",
            "fee_app.cli",
            command,
            str(project),
            "--port",
            str(port),
            "--no-browser",
            *more,
        ]
        self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **options)
        self.link = self.process.stdout.readline().strip()
        assert self.link.startswith("http"), "the server did not start"
        self.port, self.token = urlsplit(self.link).port, self.link.rpartition("=")[2]
        self.root = self.link.partition("?")[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


def shown(page):
    """The id of the image that is painted, once there is one."""
    return page.locator(f"{FRAME}[data-item]").get_attribute("data-item")


def press(page, key):
    """Press a key, and wait for the next image. Gives the id of the one that was on screen."""
    before = shown(page)
    page.keyboard.press(key)
    page.locator(f'{FRAME}:not([data-item="{before}"])').wait_for(state="attached")
    return before
