"""Models in other processes and on other threads: pickles, Ray Data, shared weights and the GIL."""

import itertools
import os
import pickle
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sylvite
from support.served import Total, lookup
from support.server import assert_same_bits
from support.workloads import MINILM, REPOSITORY, check_agreement, hub_file, onnxruntime_session, run_session, tokens
from tokenizers import Tokenizer

X = {"x": np.float32([1, 2])}


def test_a_pickle_takes_the_state_along(target):
    model = sylvite.compile(Total(), *Total.example_inputs, target=target)
    model.run(X)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
    assert [each.run(X)["output"].tolist() for each in (copy, copy, model)] == [[102, 104], [103, 106], [102, 104]]
    copy.reset_state()
    assert (copy.target, copy.run(X)["output"].tolist()) == (target, [101, 102])


def test_a_pickle_is_of_the_model_that_was_loaded(folder, tmp_path):
    model = sylvite.load(shutil.copytree(folder("lookup"), tmp_path / "model"))
    sylvite.load(folder("negated")).save(tmp_path / "model")
    assert pickle.loads(pickle.dumps(model)).run(lookup(1))["y"].tolist() == [[30, 40]]


def test_a_reference_model_does_not_pickle(affine):
    with pytest.raises(sylvite.Error, match="cannot be saved or pickled"):
        pickle.dumps(sylvite.compile(affine, target="reference"))


def test_instances_on_threads_share_the_weights(folder, tmp_path):
    path = shutil.copytree(folder("minilm"), tmp_path / "minilm")
    models, inputs = [sylvite.load(path) for _ in range(4)], [tokens(1, length) for length in range(3, 23)]
    alone = [models[0].run(each) for each in inputs]
    with ThreadPoolExecutor(len(models)) as pool:
        for result, expected in zip(pool.map(sylvite.Model.run, itertools.cycle(models), inputs), alone, strict=True):
            assert_same_bits(result, expected)
    # Pss counts a page that is mapped several times as a share in each.
    pattern = re.escape(str(path / "weights.bin")) + r"\n.*?\nRss: *(\d+).*?\nPss: *(\d+)"
    mapped, held = 1024 * np.array(re.findall(pattern, Path("/proc/self/smaps").read_text(), re.DOTALL), int).sum(0)
    assert held <= (path / "weights.bin").stat().st_size + 4096 < mapped


def test_run_releases_the_gil(folder):
    model, results, interval = sylvite.load(folder("lookup")), [], sys.getswitchinterval()
    inputs = lookup(0, trips=10**8)
    thread = threading.Thread(target=lambda: results.append(model.run(inputs)))
    # Now this thread gets its turn back only if the other gives it up.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        assert not results
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert len(results) == 1


def test_ray_embeds_a_file_of_sentences_on_two_workers(folder, tmp_path):
    parts = (
        ["A cat", "The old harbour pilot", "Nobody in Zürich", "Each of us"],
        ["sleeps", "counts the ships", "reads a very long letter", "waits"],
        [f"for {hours} hours." for hours in range(2, 18)],
    )
    sentences = [" ".join(words) for words in itertools.product(*parts)]
    (tmp_path / "sentences.txt").write_text("\n".join(sentences), "utf-8")
    (tmp_path / "minilm").symlink_to(folder("minilm"))
    vocabulary = shutil.copy(hub_file("Xenova/all-MiniLM-L6-v2", "tokenizer.json"), tmp_path)
    variables = os.environ | {"PYTHONPATH": str(REPOSITORY / "tests")}
    subprocess.run([sys.executable, "-m", "support.ray_cluster"], cwd=tmp_path, env=variables, check=True, timeout=600)
    rows, statistics = pickle.loads((tmp_path / "results.pickle").read_bytes())

    assert "2 nodes used" in statistics.partition("MapBatches(Embed)")[2], statistics
    assert sorted(row["text"] for row in rows) == sorted(sentences)
    tokenizer, session = Tokenizer.from_file(vocabulary), onnxruntime_session(MINILM.path(), optimize=False)
    tokenizer.no_padding()
    for row in rows:
        ids = np.array([tokenizer.encode(row["text"]).ids])
        outputs = run_session(session, {"input_ids": ids, "attention_mask": ids**0, "token_type_ids": 0 * ids})
        check_agreement(MINILM, {"mean": row["embedding"]}, {"mean": outputs["last_hidden_state"][0].mean(axis=0)})
