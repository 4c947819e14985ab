"""Opens a lesson in `alakgo notebooks`, and asks it for all that it might fetch from elsewhere.

Its arguments are Chromium and its flags. It runs in a namespace of its own, so any port is free.
"""

import os
import secrets
import socket
import subprocess
import sys
import time

from playwright.sync_api import sync_playwright

PORT, TOKEN = 8888, secrets.token_hex()
LAB = f"http://127.0.0.1:{PORT}/lab"

# Chromium asks the kernel for the route to this address, which sends nothing, and no flag stops it.
# The route leads to loopback here, where a datagram that was sent would still be counted.
route = "ip -6 route add local 2001:4860:4860::8888 dev lo"
subprocess.run(route.split(), check=True, env={"PATH": f"{os.environ['PATH']}:/usr/sbin"})

command = [sys.executable, "-m", "alakgo", "notebooks", "--", "--no-browser", "--allow-root"]
server = subprocess.Popen([*command, "--ip=127.0.0.1"], env=os.environ | {"JUPYTER_TOKEN": TOKEN})
while socket.socket().connect_ex(("127.0.0.1", PORT)):
    assert server.poll() is None
    time.sleep(0.1)
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=sys.argv[1], args=sys.argv[2:]).new_page()
    page.set_default_timeout(180_000)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{LAB}/tree/1-alak.ipynb?token={TOKEN}")
    page.get_by_text("| Idle").wait_for()
    for subject in ("extensions?refresh=1", "extensions?query=go", "news", "update"):
        headers = {"Authorization": f"token {TOKEN}"}
        assert page.request.get(f"{LAB}/api/{subject}", headers=headers).ok, subject
assert not [url for url in asked if url.startswith("http") and "//127.0.0.1:" not in url]
server.terminate()
server.wait()
