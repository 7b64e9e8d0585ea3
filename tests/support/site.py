"""Serves sites on loopback, and opens them in a Chromium that keeps their errors."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright
from support.workloads import REPOSITORY

STRICT = {"Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data:"}
ISOLATED = {"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp"}
PROGRAMS = [Path(sys.executable).parent, REPOSITORY / "node_modules/.bin"]


def environment_with(variables):
    environment = os.environ | {"NEXT_TELEMETRY_DISABLED": "1", "NO_COLOR": "1"} | variables
    return environment | {"PATH": os.pathsep.join([*map(str, PROGRAMS), environment["PATH"]])}


def run(*arguments, folder, **variables):
    """Runs a program, which may be one of npm's, and gives its output."""
    environment = environment_with(variables)
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def served(folder, headers, wasm_type="text/plain"):
    """Gives the folder's address, which is under a sub-path. By default its wasm files have the wrong MIME type."""

    class Handler(SimpleHTTPRequestHandler):
        extensions_map = {".wasm": wasm_type}  # noqa: RUF012

        def translate_path(self, path):
            return super().translate_path(path.removeprefix("/sub/path")) if path.startswith("/sub/path") else ""

        def end_headers(self):
            for header in headers.items():
                self.send_header(*header)
            super().end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/sub/path/"
        finally:
            server.shutdown()


@contextmanager
def started(*arguments, folder):
    """Runs a server, and gives the address that it prints."""
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(arguments, cwd=folder, env=environment_with({}), **options) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@contextmanager
def chromium(*options):
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *options])


@contextmanager
def visit(browser, address, on_worker=lambda _: None, **options):
    """Gives the page, and at the end fails if it has logged an error or fetched from another host."""
    faults = []
    with browser.new_context(**options) as context:
        context.on(
            "console", lambda message: message.type == "error" and faults.append(f"{message} {message.location}")
        )
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        page = context.new_page()
        page.on("worker", lambda worker: on_worker(worker))
        page.goto(address)
        yield page
    assert not faults, faults
