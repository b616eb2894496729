"""Headless Chromium and Firefox, each with one tab that can `open` a page at a width and `evaluate` a script in it.

Both see no font but matplotlib's DejaVu, which is among the widest that a reader may have.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import matplotlib

HEIGHT = 900


def with_one_font(folder):
    """An environment in which programs find only DejaVu."""
    for font in Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVu*.ttf"):
        if "Display" not in font.name:
            shutil.copy(font, folder)
    generic = {"serif": "Serif", "math": "Serif", "sans-serif": "Sans", "sans": "Sans", "monospace": "Sans Mono"}
    aliases = (
        f"<alias><family>{a}</family><prefer><family>DejaVu {b}</family></prefer></alias>" for a, b in generic.items()
    )
    (folder / "fonts.conf").write_text(
        f"<fontconfig><dir>{folder}</dir><cachedir>{folder}</cachedir>{''.join(aliases)}</fontconfig>"
    )
    return {**os.environ, "FONTCONFIG_FILE": str(folder / "fonts.conf")}


class Chromium:
    def __init__(self, browser):
        self.page = browser.new_page()
        self.page.set_default_timeout(120_000)

    def open(self, address, width):
        self.page.goto("about:blank")
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        self.page.goto(address)

    def reload(self):
        self.page.reload()

    def evaluate(self, script):
        return self.page.evaluate(script)


class Firefox:
    """Firefox through WebDriver BiDi, since Playwright drives only a build of its own."""

    def __init__(self, socket):
        self.socket, self.ids = socket, itertools.count()
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        answer = json.loads(self.socket.recv(timeout=240))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, address, width):
        self.send("browsingContext.navigate", context=self.tab, url="about:blank", wait="complete")
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": width, "height": HEIGHT})
        self.send("browsingContext.navigate", context=self.tab, url=address, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.tab, wait="complete")

    def evaluate(self, script):
        expression = f"Promise.resolve({script}).then(value => JSON.stringify(value ?? null))"
        found = self.send("script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True)
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])


@contextmanager
def chromium(folder):
    """Playwright's handle on the browser."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), env=with_one_font(folder))


@contextmanager
def firefox(folder):
    from websockets.sync.client import connect

    (profile := folder / "profile").mkdir()
    command = ["firefox-esr", "--headless", "--offline", "--remote-debugging-port=0", "--profile", profile]
    with (log := folder / "log").open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=with_one_font(folder) | {"HOME": str(folder)})
    try:
        deadline = time.monotonic() + 120
        while not (address := re.search(r"(ws://\S+)\n", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        with connect(f"{address[1]}/session", max_size=None, proxy=None, ping_interval=None) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait()
