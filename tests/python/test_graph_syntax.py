"""The Python that graph mode takes gives what Python does, and the rest gets an error that says where and why."""

import functools
import math
import random
import re
import subprocess
import sys
import time
from collections import namedtuple

import numpy as np
import pytest
import sylvite
from support.cells import assert_same, cell_of, eagerly
from sylvite import Tensor, nn, ops

pytestmark = pytest.mark.usefixtures("evaluated")
Pair = namedtuple("Pair", "low high")
X = np.float32([3, -1, 4, -1.5, 5, 9])


def unpacking(x, n):
    (first, *middle, last), [low, high] = x, Pair(x.min(), x.max())
    return {"ends": Pair(first, last), "middle": middle, "spread": high - low, "n": [n, None, f"{len(middle):03d}"]}


def comprehensions(x, n):
    parts = {name: x[i::2] for i, name in enumerate("ab") if i < 2}
    return [a * b for a in parts.values() for b in (1, n)], sum(part.sum() for part in parts.values()), {*"aa"} == {"a"}


def closures(x, n):
    calls = 0

    def scaled(y, *extra, by=2, **named):
        nonlocal calls
        calls += 1
        return y * by + sum(extra) + len(named)

    if x[0] > 0:
        x = scaled(x, 1, 2, by=n, other=0)
    return functools.reduce(lambda a, b: a + scaled(b), [x, x]), list(map(functools.partial(scaled, by=3), [x])), calls


def recursion(x, n, depth=3):
    return x if depth == 0 else recursion(x * n, n, depth - 1)


def operands_of_and_or(x, n):
    return x[0] and x[1], x[0] or x[1], x[0] > 0 and x[1] < 0 < x[2], n and 7, None or n, n in (2, 3), n is None


def short_circuit_guards_an_index(x, n):
    return x[n] if n < len(x) and x[n] > 0 else -x[0]


def python_arithmetic(x, n):
    return (
        n // -2,
        n % -3,
        n / 4,
        -(n**2),
        abs(n - 9),
        max(n, 4),
        float(n),
        math.sqrt(n),
        math.floor(n / 2),
        (1, 5)[n % 2],
    )


def search_with_else(x, n):
    for value in x:
        if value > n:
            break
    else:
        return x[0] * 0
    return value


def accumulate_from_a_python_zero(x, n):
    total = 0
    for i in range(n + 1):
        total += x[i % 6] * i
    return total


def first_defined_in_an_endless_loop(x, n):
    while True:
        half = x / 2
        if half.abs().max() < 0.1:
            return half, n
        x, n = half, n + 1


def changes_type_while_dead(x, n):
    y = n
    while x.sum() < 100:
        y = x * x + 1
        x = x + y
    return x


def windows_at_run_time(x, n):
    out = ops.zeros((3, 2))
    for i in range(n % 4):
        out[i] = x[2 * i : 2 * (i + 1)]
    return out


def long_loop_that_needs_its_counter(x, n):
    steps, kept = [ops.neg, ops.abs] * 10, []
    for i in range(20):
        kept.append(steps[i](x) + i)
    return ops.stack(kept)


def containers_change_under_a_tensor(x, n):
    state = {"rows": [x, -x], "steps": 0}
    while state["rows"][0].abs().sum() < 200:
        state["rows"][0] = state["rows"][0] * 3
        state["steps"] += 1
    return state


def picks_at_run_time(x, n):
    at = x.argmax() % 3
    return (ops.neg, nn.ReLU(), lambda y: y + n)[at](x), [x, 2 * x, 3 * x][at - 3], (n + 1) ** -1


def a_loop_decides_a_shape(x, n):
    size = 0
    for _ in range(40):
        size += 1
    return ops.tile(x, (size // 20,))


def a_number_decides_a_shape(x, n):
    return x[:n].reshape(1, n), [x] * n


@pytest.mark.parametrize(
    "function",
    [
        *(unpacking, comprehensions, closures, recursion, operands_of_and_or, short_circuit_guards_an_index),
        *(python_arithmetic, search_with_else, accumulate_from_a_python_zero, first_defined_in_an_endless_loop),
        *(changes_type_while_dead, windows_at_run_time, long_loop_that_needs_its_counter, a_loop_decides_a_shape),
        *(a_number_decides_a_shape, containers_change_under_a_tensor, picks_at_run_time),
    ],
)
def test_means_what_python_does(function):
    cell = cell_of(function)
    for x, n in [(X, 3), (-X, 0), (X * (X != 3), 6), (X, 2)] + [(X, 99)] * (function is not a_number_decides_a_shape):
        assert_same(cell(x, n), eagerly(cell, x, n))


def test_branches_and_loops_stay_in_the_graph():
    text = str(sylvite.trace(first_defined_in_an_endless_loop, X, 0))
    assert (text.count("while("), text.count("divide(")) == (1, 1)


def test_a_list_stays_one_only_as_a_whole_argument():
    assert_same(cell_of(lambda x: x)([1, [2.5, "s"]]), [1, [2.5, "s"]])
    assert_same(cell_of(lambda x: (x, None))([1, [2.5, "s"]]), ((1, (2.5, "s")), None))


def test_a_raise_under_a_tensor_fails_only_that_call(device):
    def checked(x):
        assert x.sum() != 0
        if x[0] < 0:
            raise ValueError("the first is negative")
        return x

    cell = cell_of(checked)
    with pytest.raises(sylvite.Error, match=r"test_graph_syntax.py:\d+: ValueError: the first is negative"):
        cell(-X)
    with pytest.raises(sylvite.Error, match=re.escape("AssertionError: x.sum() != 0")):
        cell(0 * X)
    assert_same(cell(X), X)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda n: 7 // (n + 300), "division by zero"),
        (lambda n: 2**n, "negative power"),
        (lambda n: Tensor(1, sylvite.int8) < n, "an int is out of bounds for int8"),
    ],
)
def test_a_number_that_python_would_treat_otherwise_is_an_error(function, message):
    cell = cell_of(function)
    assert_same(cell(3), eagerly(cell, 3))
    with pytest.raises(sylvite.Error, match=message):
        cell(-300)


def test_a_raise_that_is_certain_is_pythons_own():
    def refuses(x):
        if x.ndim != 2:
            raise KeyError("not a matrix")

    with pytest.raises(KeyError, match="not a matrix"):
        cell_of(refuses)(X)


def uses_try(x):
    try:  # here
        return x
    finally:
        pass


def grows_in_a_loop(x):
    while x.sum() < 100:
        x = ops.concat([x, x])  # here
    return x


def differs_by_branch(x):
    y = x if x[0] > 0 else x[:2]  # here
    return y + 1


def assigned_on_one_path(x):
    if x[0] > 0:
        y = x
    return y  # here


def returns_two_shapes(x):  # here
    if x[0] > 0:
        return x
    return x[0]


def appends_under_a_tensor(x):
    kept = []
    if x[0] > 0:
        kept.append(x)  # here
    return kept


def asks_a_whole_tensor(x):
    if x > 0:  # here
        return x
    return -x


def slices_to_a_run_time_end(x):
    return x[: x.argmax()]  # here


def assigns_through_an_alias(x):
    y = x
    y[0] = 1
    return x  # here


def sets_an_attribute(x):
    Pair.seen = x  # here


def leaves_the_graph(x):
    return np.sum(x.asnumpy())  # here


def recurs_on_a_tensor(x):
    return x if x[0] > 99 else recurs_on_a_tensor(x + 1)  # here


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (uses_try, "cannot take this `Try`; test the condition with `if`"),
        (grows_in_a_loop, r"`x` is float32\[6\] before the loop at line \d+ and float32\[12\] after its body; give it"),
        (differs_by_branch, r"is float32\[6\] on one path and float32\[2\] on another"),
        (assigned_on_one_path, r"`y` is float32\[6\] on one path and not assigned on another at line"),
        (returns_two_shapes, r"the result is float32\[6\] on one path and float32\[\] on another"),
        (appends_under_a_tensor, "cannot change under a condition .* assign into a tensor"),
        (asks_a_whole_tensor, r"only shapes \(\) and \(1,\) have a truth value, not bool\[6\]; use .any"),
        (slices_to_a_run_time_end, "length is not known when compiling; write it like"),
        (assigns_through_an_alias, "assigned into under another name"),
        (sets_an_attribute, "cannot set the attribute `seen`; make it a Parameter"),
        (leaves_the_graph, "known only at run time; keep it a tensor"),
        (recurs_on_a_tensor, "write a loop"),
        (lambda x: x * random.random(), "cannot call Random.random, which would run once"),  # here
        (lambda x: x * np.random.rand(), "cannot call .*rand, which would run once"),  # here
        (lambda x: x * time.time(), "cannot call time, which would run once"),  # here
        (lambda x: print(x), "cannot call print.*PYNATIVE_MODE"),  # here
        (lambda x: nn.Dense(5, 2)(x), r"cannot multiply float32\[1, 6\] by float32\[5, 2\]"),  # here
    ],
)
def test_an_error_has_the_file_the_line_the_source_and_the_way_out(function, message):
    with pytest.raises(sylvite.Error) as caught:
        cell_of(function)(Tensor(X))
    first, source = str(caught.value).splitlines()
    assert re.match(rf"{re.escape(__file__)}:\d+: .*{message}", first)
    assert source.endswith("# here")


def test_source_that_cannot_be_found_is_said():
    with pytest.raises(sylvite.Error, match=r"cannot find that of .* define it in a file or a notebook"):
        cell_of(eval("lambda x: x"))(X)


def test_cells_work_in_a_notebook(tmp_path):
    script = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("from sylvite import Tensor, nn").raise_error()
for step in (2, 3):
    shell.run_cell(f'''
%env UNUSED=1
class Net(nn.Cell):
    def construct(self, x):
        while x < 10:
            x = x * {step}
        return x
''').raise_error()
    shell.run_cell("print('result', Net()(Tensor(1)).item())").raise_error()
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert re.findall(r"result (\d+)", printed) == ["16", "27"]
