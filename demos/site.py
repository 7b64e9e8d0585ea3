"""Builds the demos as a static site: python -m demos.site FOLDER ENGINE."""

import gzip
import html
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

from . import assets

SOURCES = Path(__file__).parent
# Each demo's folder, and its name in the menu.
DEMOS = {"voice": "Voice", "search": "Search", "photo": "Photo", "race": "Race", "playground": "Playground"}
SCRIPTS = ("main.js", "worker.js", "processor.js")


def sizes_of(model: Path) -> str:
    loader, *modules = (len(gzip.compress(file.read_bytes())) for file in (model / "index.js", *model.glob("*.wasm")))
    code = loader + max(modules)
    return f"{code / 1e3:.0f} KB of gzipped code and {(model / 'weights.bin').stat().st_size / 1e6:.2g} MB of weights"


def write_page(site: Path, demo: str, facts: dict[str, str]) -> None:
    """With no demo, the home page."""
    root = "../" if demo else "./"
    links = (
        f'<a href="{root}{name}/" aria-current="{"page" if name == demo else "false"}">{title}</a>'
        for name, title in DEMOS.items()
    )
    content = Template((SOURCES / demo / "content.html").read_text(encoding="utf-8")).substitute(facts)
    page = Template((SOURCES / "layout.html").read_text(encoding="utf-8")).substitute(
        root=root, title=DEMOS.get(demo, "Demos"), menu="".join(links), content=content
    )
    (site / demo / "index.html").write_text(page, encoding="utf-8")


def bundle(site: Path) -> None:
    """The compiled folders stay as the compiler wrote them."""
    entries = [path for demo in DEMOS for name in SCRIPTS if (path := SOURCES / demo / name).exists()]
    options = ["--bundle", "--format=esm", "--minify", "--log-level=warning", "--loader:.txt=text"]
    options += ["--external:./model/*", "--external:./engine/*", f"--outbase={SOURCES}", f"--outdir={site}"]
    subprocess.run([assets.ROOT / "node_modules/.bin/esbuild", *entries, SOURCES / "style.css", *options], check=True)


def build(site: Path, engine: Path) -> None:
    assets.add_voice(site / "voice")
    assets.add_search(site / "search")
    assets.add_photo(site / "photo")
    assets.add_race(site / "race")
    shutil.copytree(engine, site / "playground" / "engine", dirs_exist_ok=True)
    shutil.copyfile(SOURCES / "icon.svg", site / "icon.svg")
    bundle(site)
    facts = {}
    for cell in SOURCES.glob("*/model.py"):
        facts[f"{cell.parent.name}_cell"] = html.escape(cell.read_text(encoding="utf-8"))
        facts[f"{cell.parent.name}_sizes"] = sizes_of(site / cell.parent.name / "model")
    for demo in ("", *DEMOS):
        write_page(site, demo, facts)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
