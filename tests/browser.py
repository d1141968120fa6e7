"""Drives Chromium through a pipe, with real keys and real screenshots."""

import base64
import io
import json
import os
import select
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image
from support import need_program, write

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1200,900"
)
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8
IS_READY = "!document.querySelector('#samples:not(.ready)')"
PATIENCE = 120


class Browser:
    def __init__(self, profile):
        command = [need_program("chromium", "google-chrome"), *FLAGS.split(), f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._unread = b""
        self._has_loaded = False
        self._session = {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        self._call("Page.enable")

    def close(self):
        self._session = {}
        with self._process:
            self._send("Browser.close", {})

    def _send(self, method, params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")

    def _receive(self, is_wanted):
        while True:
            while b"\0" not in self._unread:
                assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
                more = self._process.stdout.read(1 << 20)
                assert more, "Chromium has ended"
                self._unread += more
            text, _, self._unread = self._unread.partition(b"\0")
            message = json.loads(text)
            assert "error" not in message, message
            self._has_loaded |= message.get("method") == "Page.loadEventFired"
            if is_wanted(message):
                return message

    def _call(self, method, **params):
        self._send(method, params)
        return self._receive(lambda message: "id" in message)["result"]

    def open(self, page, *, scripts=True):
        self._call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self._load("Page.navigate", url=write("report.html", page).resolve().as_uri())
        if scripts:
            self.wait_for(IS_READY)

    def reload(self):
        self._load("Page.reload")
        self.wait_for(IS_READY)

    def _load(self, method, **params):
        self.value("window.isOld = true")
        self._has_loaded = False
        self._call(method, **params)
        # Until the new document has taken the old one's place, a question to the page may fail.
        if not self._has_loaded:
            self._receive(lambda message: self._has_loaded)
        self.wait_for("!window.isOld && document.readyState == 'complete'")

    def download(self, name, *keys):
        """Presses keys that save a file of this name in the working directory."""
        self._call("Page.setDownloadBehavior", behavior="allow", downloadPath=os.getcwd())
        Path(name).unlink(missing_ok=True)
        self.press(*keys)
        deadline = time.monotonic() + PATIENCE
        while not (Path(name).exists() and Path(name).stat().st_size):
            assert time.monotonic() < deadline, name
            time.sleep(0.02)
        return Path(name).read_bytes()

    def value(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.value(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.02)

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll('{selector}')].map((one) => one.innerText)")

    def press(self, *keys):
        for key in keys:
            is_shifted, key = key.startswith("Shift+"), key.removeprefix("Shift+")
            code = KEY_CODES.get(key) or ord(key.upper())
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            event = {"key": key, "windowsVirtualKeyCode": code, "modifiers": SHIFT if is_shifted else 0}
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self._call("Input.dispatchKeyEvent", type="keyUp", **event)

    def click(self, selector):
        point = self.value(f"""{{
            const element = document.querySelector('{selector}');
            element.scrollIntoView({{block: "center"}});
            const {{x, y, width, height}} = element.getBoundingClientRect();
            ({{x: x + width / 2, y: y + height / 2}})
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self._call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def type(self, text):
        self._call("Input.insertText", text=text)

    def screenshot(self, selector):
        """The pixels on the screen of the first such element."""
        clip = self.value(f"""{{
            const element = document.querySelector('{selector}');
            element.scrollIntoView({{block: "center"}});
            const {{x, y, width, height}} = element.getBoundingClientRect();
            ({{x: x + scrollX, y: y + scrollY, width, height, scale: 1}})
        }}""")
        data = self._call("Page.captureScreenshot", format="png", clip=clip)["data"]
        return np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"))
