"""Installs Sylvite under build/, builds the demos as a static site in build/demos, and serves it."""

import argparse
import contextlib
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from emscripten import build_engine
from environment import BUILD, PYTHON, install_python_groups, install_sylvite, run, step

SITE = BUILD / "demos"


def build_site() -> None:
    """With the Sylvite that is installed under build/."""
    engine = build_engine()
    step("Fetching the demos' models, and compiling them")
    run(PYTHON, "-m", "demos.site", SITE, engine)


def serve(port: int) -> None:
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=SITE))
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot serve on port {port} ({error}); choose another with --port")
    step(f"Open http://127.0.0.1:{server.server_port}/ and press Ctrl+C here when you are done")
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080, help="default: 8080; 0 takes any that is free")
    parser.add_argument("--build-only", action="store_true", help="do not serve the site")
    arguments = parser.parse_args()
    install_python_groups("demos")
    run("npm", "ci", "--silent", "--ignore-scripts")
    install_sylvite(with_tests=False)
    build_site()
    if not arguments.build_only:
        serve(arguments.port)


if __name__ == "__main__":
    main()
