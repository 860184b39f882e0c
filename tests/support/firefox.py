"""Headless Firefox, as the system provides it, driven on loopback by WebDriver BiDi."""

import asyncio
import itertools
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from tornado.websocket import websocket_connect

from tests.support.waiting import soon

# The browser itself must not call home.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
}
_NEXT_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    def __init__(self, runner, address):
        async def connect():
            return await websocket_connect(f"{address}/session")

        self._run, self._numbers, self.messages = runner.run, itertools.count(), []
        self.socket = self._run(connect())
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **parameters):
        async def exchange(number):
            command = {"id": number, "method": method, "params": parameters}
            await self.socket.write_message(json.dumps(command))
            while (reply := json.loads(await self.socket.read_message())).get("id") != number:
                if reply["method"] == "browsingContext.load":
                    self._loads += 1
                else:
                    self.messages.append(reply["params"]["text"])
            assert reply["type"] == "success", reply
            return reply["result"]

        return self._run(exchange(next(self._numbers)))

    def send(self, method, **parameters):
        return self._call(method, context=self._context, **parameters)

    def open(self, path):
        self.send("browsingContext.navigate", url=path.as_uri(), wait="complete")

    def reload(self):
        """Firefox's reply to a reload may come while the old page is still there."""
        self._call("session.subscribe", events=["browsingContext.load"])
        self._loads = 0
        self.send("browsingContext.reload")
        assert soon(lambda: self._call("session.status") and self._loads)

    def evaluate(self, expression):
        script = {
            "expression": f"(async () => JSON.stringify(await {expression} ?? null))()",
            "awaitPromise": True,
        }
        reply = self._call("script.evaluate", target={"context": self._context}, **script)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r})?.textContent")

    def click(self, selector):
        found = f"document.querySelector({selector!r})"
        # After typing, Firefox scrolls back to the field a moment later.
        self.evaluate(_NEXT_FRAMES)
        self.evaluate(f"{found}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{found}.getBoundingClientRect()")
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        presses = [{"type": name, "button": 0} for name in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def type(self, keys):
        self._perform(
            "key", [{"type": x, "value": key} for key in keys for x in ("keyDown", "keyUp")]
        )

    def _perform(self, kind, actions):
        self.send("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}])


@contextmanager
def firefox(folder):
    """A tab. The profile and any downloads go into the folder."""
    preferences = _PREFERENCES | {"browser.download.dir": str(folder)}
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items()]
    (profile := folder / "profile").mkdir()
    (profile / "user.js").write_text("\n".join(lines))
    command = [find_firefox(), "--headless", "--no-remote", "--profile", profile]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*command, "--remote-debugging-port", "0"], **streams) as process,
        asyncio.Runner() as runner,
    ):
        try:
            found = (re.search(r"ws://127\.0\.0\.1:\d+", line) for line in process.stderr)
            tab = Tab(runner, next(filter(None, found))[0])
            yield tab
            tab.socket.close()
        finally:
            process.terminate()
