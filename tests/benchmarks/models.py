"""Times whole models, beside onnxruntime-web in browsers and beside onnxruntime and OpenVINO natively."""

import argparse
import gzip
import math
import statistics
import tempfile
from functools import cache, partial
from pathlib import Path

import openvino
import sylvite
from support.browser import run_in_browser
from support.gallery import GALLERY, OTHER_SIZES, OTHER_TYPES
from support.timing import race
from support.workloads import (
    REPOSITORY,
    WORKLOADS,
    MissingModelError,
    check_agreement,
    onnxruntime_session,
    run_session,
)

RACES = ("chromium", "chromium2", "firefox", "native", "native2", "start")
SETS = {"main": WORKLOADS, "gallery": GALLERY, "sizes": OTHER_SIZES, "types": OTHER_TYPES}
SIDES = ("sylvite", "peer")
STARTS = 7


def openvino_call(path, inputs, threads):
    """None if OpenVINO refuses the model."""
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    # It would otherwise multiply 4-bit weights by activations that it has rounded to 8 bits.
    settings["DYNAMIC_QUANTIZATION_GROUP_SIZE"] = 0
    try:
        compiled = openvino.Core().compile_model(path, "CPU", settings)
    except RuntimeError:
        return None
    request = compiled.create_infer_request()
    return partial(request.infer, inputs, share_inputs=True, share_outputs=True)


def print_table(title, columns, rows):
    """Each row is a name, its other cells, and its ratio."""
    print(f"\n{title}\n\n| workload | {' | '.join(columns)} | ratio |\n|{'---|' * (len(columns) + 2)}")
    for name, cells, ratio in rows:
        print(f"| {name} | {' | '.join(cells)} | {ratio:.2f}x |")
    print(
        f"| geometric mean |{' |' * len(columns)} {statistics.geometric_mean(row[2] for row in rows):.2f}x |",
        flush=True,
    )


def print_chart(title, rows):
    names, ratios = ", ".join(f'"{row[0]}"' for row in rows), ", ".join(f"{row[2]:.2f}" for row in rows)
    axes = f'  x-axis [{names}]\n  y-axis "times as fast" 0 --> {math.ceil(max(row[2] for row in rows))}'
    print(f'\n```mermaid\nxychart-beta horizontal\n  title "{title}"\n{axes}\n  bar [{ratios}]\n```')


def race_natively(workloads, expected, seconds, threads, folder):
    rows = []
    for name, (source, inputs) in workloads.items():
        model = sylvite.load(compiled(source, "native", folder), threads=threads)
        session = onnxruntime_session(source.path(), optimize=True, threads=threads, saturates=source.saturates)
        agreement = check_agreement(source, model.run(inputs), expected[name])
        check_agreement(source, run_session(session, inputs), expected[name])
        peer_calls = [partial(session.run, None, inputs), openvino_call(source.path(), inputs, threads)]
        own, *peers = race([partial(model.run, inputs), *peer_calls], seconds, pause=0.1 if threads > 1 else 0)
        cells = [f"{each:.3g}" if each else "refused" for each in (own, *peers)]
        rows.append((name, [f"{agreement:.3g}", *cells], min(filter(None, peers)) / own))
    print_table(
        f"Native, from Python, {threads} thread(s): ms a call",
        ["agreement", "Sylvite", "onnxruntime", "OpenVINO"],
        rows,
    )


def compiled(source, target, folder):
    """The model's folder, which also holds links to the ONNX files."""
    if not (path := folder / target / source.name).exists():
        sylvite.compile(source.path(), target=target, shapes=source.shapes).save(path)
        for file in source.path().parent.glob(f"{source.path().name}*"):
            (path / file.name).symlink_to(file)
    return path


def job_of(source, inputs, folder):
    module = compiled(source, "web", folder).name
    return {"module": module, "inputs": inputs, "onnx": f"{module}/{source.path().name}", "isTimed": True}


def race_in_browser(browser, workloads, expected, seconds, threads, folder):
    jobs = [job_of(*workload, folder) | {"seconds": seconds, "threads": threads} for workload in workloads.values()]
    rows = []
    for (name, (source, _)), result in zip(
        workloads.items(), run_in_browser(folder / "web", jobs, browser), strict=True
    ):
        agreement, *_ = [check_agreement(source, side["outputs"], expected[name]) for side in result.values()]
        times = [statistics.median(side["times"]) for side in result.values()]
        rows.append((name, [f"{figure:.3g}" for figure in (agreement, *times)], times[1] / times[0]))
    columns = ["agreement", "Sylvite", "onnxruntime-web", *(["Sylvite on one thread"] if threads > 1 else [])]
    print_table(f"{browser.title()}, {threads} thread(s): ms a call", columns, rows)
    if (browser, threads) == ("chromium", 1):
        print_chart("Beside onnxruntime-web in Chromium", rows)


def race_to_first_result(workloads, folder):
    """Each side starts in a browser of its own, which has compiled and cached nothing."""
    roots = {"work": folder / "web", "peer": REPOSITORY / "node_modules/onnxruntime-web/dist"}
    rows = []
    for name, workload in workloads.items():
        job, times, sizes, downloads = job_of(*workload, folder), [], [], []
        # By turns, so that the sides share a machine's slow spells.
        starts = [
            [run_in_browser(folder / "web", [job | {left_out: None}])[0] for left_out in ("onnx", "module")]
            for _ in range(STARTS)
        ]
        for position, side in enumerate(SIDES):
            results = [start[position][side] for start in starts]
            times.append(statistics.median(result["first"] for result in results))
            downloads.append(statistics.median(result["download"] for result in results))
            code = (url.split("/", 2)[1:] for url in results[0]["files"] if url.endswith(("js", ".wasm")))
            sizes.append(sum(gzipped_size(roots[root] / file) for root, file in code))
        rows.append(
            (
                name,
                [*(f"{size / 1000:.1f}" for size in sizes), *(f"{ms:.0f}" for ms in (downloads[0], *times))],
                times[1] / times[0],
            )
        )
    columns = ["code, KB gzipped", "onnxruntime-web's", "longest download", "Sylvite", "onnxruntime-web"]
    print_table("Chromium: ms from import to first result", columns, rows)


@cache
def gzipped_size(path):
    return len(gzip.compress(path.read_bytes()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the workloads whose names start with these")
    parser.add_argument("--race", choices=RACES, action="append", help="a 2 is for two threads; default: all")
    parser.add_argument("--seconds", type=float, default=2, help="for each side of each workload")
    parser.add_argument("--set", choices=SETS, default="main", help="the others are timed only on one thread")
    arguments = parser.parse_args()
    offered = SETS[arguments.set]

    workloads, expected = {}, {}
    for name, (source, inputs) in offered.items():
        if not name.startswith(tuple(arguments.names or [""])):
            continue
        try:
            session = onnxruntime_session(source.path(), optimize=False, saturates=source.saturates)
            expected[name] = run_session(session, inputs)
            workloads[name] = (source, inputs)
        except MissingModelError as error:
            print(f"leaving out {name}: {error}")
    if not workloads:
        parser.error(f"nothing to time; the workloads are {', '.join(offered)}")
    with tempfile.TemporaryDirectory() as name:
        for kind in arguments.race or (RACES if arguments.set == "main" else ["chromium", "native"]):
            engine, threads = kind.removesuffix("2"), 2 if kind.endswith("2") else 1
            if engine == "start":
                race_to_first_result(workloads, Path(name))
            else:
                timed = race_natively if engine == "native" else partial(race_in_browser, engine)
                timed(workloads, expected, arguments.seconds, threads, Path(name))


if __name__ == "__main__":
    main()
