"""Times whole models on one thread, beside onnxruntime-web in Chromium and beside onnxruntime and OpenVINO natively."""

import argparse
import gzip
import statistics
import tempfile
from functools import partial
from pathlib import Path

import openvino
import sylvite
from support.browser import run_in_chromium
from support.gallery import EXPORTED, PUBLISHED
from support.timing import race
from support.workloads import WORKLOADS, MissingModelError, check_agreement, onnxruntime_session, run_session


def openvino_call(path, inputs):
    """None if OpenVINO refuses the model."""
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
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


def race_natively(workloads, expected, seconds):
    rows = []
    for name, (source, inputs) in workloads.items():
        model = sylvite.compile(source.path(), target="native", shapes=source.shapes)
        session = onnxruntime_session(source.path(), optimize=True)
        agreement = check_agreement(source, model.run(inputs), expected[name])
        check_agreement(source, run_session(session, inputs), expected[name])
        calls = [partial(model.run, inputs), partial(session.run, None, inputs), openvino_call(source.path(), inputs)]
        own, *peers = race(calls, seconds)
        cells = [f"{each:.3g}" if each else "refused" for each in (own, *peers)]
        rows.append((name, [f"{agreement:.3g}", *cells], min(filter(None, peers)) / own))
    print_table("Native, from Python: ms a call", ["agreement", "Sylvite", "onnxruntime", "OpenVINO"], rows)


def race_in_chromium(workloads, expected, seconds, folder):
    jobs = []
    for source, inputs in workloads.values():
        path = source.path()
        name = f"{source.name}/{path.name}"
        if not (folder / source.name).exists():
            sylvite.compile(path, target="web", shapes=source.shapes).save(folder / source.name)
            for file in path.parent.glob(f"{path.name}*"):
                (folder / source.name / file.name).symlink_to(file)
        jobs.append({"module": source.name, "inputs": inputs, "onnx": name, "seconds": seconds})
    rows = []
    for (name, (source, _)), result in zip(workloads.items(), run_in_chromium(folder, jobs), strict=True):
        agreement, _ = (
            check_agreement(source, result[side]["outputs"], expected[name]) for side in ("sylvite", "peer")
        )
        own, peer = (statistics.median(result[side]["times"]) for side in ("sylvite", "peer"))
        code = sum(
            len(gzip.compress((folder / source.name / file).read_bytes())) for file in ("model.wasm", "index.js")
        )
        rows.append((name, [f"{agreement:.3g}", f"{code / 1000:.1f}", f"{own:.3g}", f"{peer:.3g}"], peer / own))
    print_table("Chromium: ms a call", ["agreement", "code, KB gzipped", "Sylvite", "onnxruntime-web"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the workloads whose names start with these")
    parser.add_argument("--target", choices=["web", "native"], help="default: both")
    parser.add_argument("--seconds", type=float, default=2, help="for each side of each workload")
    parser.add_argument("--gallery", action="store_true", help="the wider set of models, compiled with no flags")
    arguments = parser.parse_args()
    gallery = {source.name: (source, make(*sizes[0])) for source, make, sizes in PUBLISHED + EXPORTED}
    offered = gallery if arguments.gallery else WORKLOADS

    workloads, expected = {}, {}
    for name, (source, inputs) in offered.items():
        if not name.startswith(tuple(arguments.names or [""])):
            continue
        try:
            expected[name] = run_session(onnxruntime_session(source.path(), optimize=False), inputs)
            workloads[name] = (source, inputs)
        except MissingModelError as error:
            print(f"leaving out {name}: {error}")
    if not workloads:
        parser.error(f"nothing to time; the workloads are {', '.join(offered)}")
    if arguments.target != "native":
        with tempfile.TemporaryDirectory() as folder:
            race_in_chromium(workloads, expected, arguments.seconds, Path(folder))
    if arguments.target != "web":
        race_natively(workloads, expected, arguments.seconds)


if __name__ == "__main__":
    main()
