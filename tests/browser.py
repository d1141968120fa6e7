"""Drives Chromium through a pipe, with real keys and real screenshots."""

import base64
import io
import json
import os
import select
import subprocess
import time

import numpy as np
from PIL import Image
from support import need_program, write

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1200,900"
)
KEY_CODES = {"Tab": 9, " ": 32, "ArrowRight": 39}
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
        self._session = {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)

    def close(self):
        self._session = {}
        with self._process:
            self._send("Browser.close", {})

    def _send(self, method, params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")

    def _call(self, method, **params):
        self._send(method, params)
        while True:
            while b"\0" not in self._unread:
                assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
                more = self._process.stdout.read(1 << 20)
                assert more, "Chromium has ended"
                self._unread += more
            text, _, self._unread = self._unread.partition(b"\0")
            if "id" in (message := json.loads(text)):
                assert "error" not in message, message
                return message["result"]

    def open(self, page, *, scripts=True):
        self._call("Emulation.setScriptExecutionDisabled", value=not scripts)
        uri = write("report.html", page).resolve().as_uri()
        self._call("Page.navigate", url=uri)
        self.wait_for(f"location.href == '{uri}' && document.readyState == 'complete'")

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
            for kind in ("rawKeyDown", "keyUp"):
                self._call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEY_CODES[key])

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
