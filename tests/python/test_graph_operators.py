"""`ops` and tensor indexing against NumPy."""

import numpy as np
import pytest
import sylvite
from support.cells import assert_same, cell_of
from sylvite import Tensor, ops

RANDOM = np.random.default_rng(4)
X = RANDOM.standard_normal((3, 4, 5)).astype(np.float32)
N = RANDOM.integers(-9, 9, (3, 4, 5), np.int32)
ROWS = np.int32([[2, 0], [1, -1]])
SOFTMAX = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)

# Of a float tensor and an integer one.
OPERATORS = [
    (
        lambda x, n: (ops.cumsum(n, 1), ops.CumProd()(x, -1), ops.einsum("abc,dbc->da", x, n), ops.TopK()(x, 2)[0]),
        (N.cumsum(1, "i"), X.cumprod(-1), np.einsum("abc,dbc->da", X, N.astype("f")), -np.sort(-X)[..., :2]),
    ),
    (
        lambda x, n: (x + n, n * 2, n * 0.5, n / 2, 3 - x, (x > 0) + 1),
        (X + N.astype("f"), N * 2, N.astype("f") / 2, N.astype("f") / 2, 3 - X, (X > 0) + 1),
    ),
    (
        lambda x, n: (n // -4, n % -4, x // 0.25, x % 0.75, 2**x, n**2),
        (N // -4, N % -4, X // 0.25, X % 0.75, 2**X, N**2),
    ),
    (lambda x, n: (x > n) & ~(n == 0) | (n >= 5) ^ (x <= 0), (X > N) & (N != 0) | (N >= 5) ^ (X <= 0)),
    (
        lambda x, n: (x.floor(), x.ceil(), x.round(), ops.sign(n), x.clip(-1, 0.5)),
        (np.floor(X), np.ceil(X), X.round(), np.sign(N), X.clip(-1, 0.5)),
    ),
    (
        lambda x, n: (ops.AddN()([x, x, x]), ops.select(n > 0, x, 0), ops.Rsqrt()(x * x + 1)),
        (3 * X, np.where(N > 0, X, 0), (X * X + 1) ** -0.5),
    ),
    (
        lambda x, n: (ops.ReduceSum()(x), ops.ReduceMean(True)(x, (0, -1)), n.max(1)),
        (X.sum(), X.mean((0, -1), keepdims=True), N.max(1)),
    ),
    (
        lambda x, n: ((n > 7).any(2), (n > -9).all(), n.argmax(), ops.Argmin(1)(n)),
        ((N > 7).any(2), (N > -9).all(), np.int32(N.argmax()), N.argmin(1).astype("i")),
    ),
    (lambda x, n: (ops.Softmax(1)(x), ops.log_softmax(x, 1)), (SOFTMAX, np.log(SOFTMAX))),
    (
        lambda x, n: (x.reshape(-1, 5), x.T, ops.Transpose()(x, (1, 0, 2)), ops.flatten(x)),
        (X.reshape(-1, 5), X.T, X.swapaxes(0, 1), X.reshape(3, -1)),
    ),
    (
        lambda x, n: (ops.Concat(1)((x, n)), ops.Stack(-1)([x, x]), ops.Split(1, 2)(x)),
        (np.hstack([X, N.astype("f")]), np.stack([X, X], -1), tuple(np.split(X, 2, 1))),
    ),
    (
        lambda x, n: (ops.tile(x, (2, 1)), ops.pad(x, (1, 2), "reflect"), ops.tril(n, 1)),
        (np.tile(X, (2, 1)), np.pad(X, [(0, 0), (0, 0), (1, 2)], "reflect"), np.tril(N, 1)),
    ),
    (lambda x, n: (ops.MatMul(transpose_b=True)(x[0], x[1]), x @ x[0, 0]), (X[0] @ X[1].T, X @ X[0, 0])),
    (
        lambda x, n: (ops.one_hot(n[0] % 3, 3), ops.arange(1, 8, 3), ops.zeros_like(n)),
        (np.eye(3, dtype=int)[N[0] % 3], np.arange(1, 8, 3), 0 * N),
    ),
    (
        lambda x, n: (ops.Gather()(x, ROWS, 1), ops.GatherNd()(x, Tensor(ROWS)), ops.GatherD()(x, 2, n % 5)),
        (X[:, ROWS], X[tuple(ROWS.T)], np.take_along_axis(X, N % 5, 2)),
    ),
]


@pytest.mark.parametrize(("function", "expected"), OPERATORS)
def test_operators(function, expected):
    assert_same(function(Tensor(X), Tensor(N)), expected)
    assert_same(cell_of(function)(X, N), expected)


# Of an index and an array of indices, which are known only at run time.
KEYS = [
    lambda i, rows: 1,
    lambda i, rows: (-1, slice(1, 3)),
    lambda i, rows: (..., slice(None, None, -2)),
    lambda i, rows: (None, slice(1, None), None, -2),
    lambda i, rows: (slice(2, 1), slice(-9, 9)),
    lambda i, rows: (i, ..., i - 2),
    lambda i, rows: (slice(None), slice(i, i + 2), i),
    lambda i, rows: (slice(None), rows[0]),
    lambda i, rows: (rows[1], slice(None), rows[:, :1]),
    lambda i, rows: (i, slice(1, 3), [4, 0]),
]


@pytest.mark.parametrize("key", KEYS)
def test_indexing_and_assignment(key, target):
    def read_and_write(x, i, rows):
        part = x[key(i, rows)]
        x[key(i, rows)] = part * 2 + 1
        return part, x

    sylvite.context.set_context(device_target=target)
    expected = read_and_write(X.copy(), 1, ROWS)[1]
    assert_same(cell_of(read_and_write)(X, 1, ROWS), (X[key(1, ROWS)], expected))
    assert_same(read_and_write(Tensor(X), 1, Tensor(ROWS))[1], expected)


def test_a_mask_takes_one_number(evaluated):
    def hide(x):
        x[x < 0] = 7
        return x

    assert_same(cell_of(hide)(X), np.where(X < 0, 7, X))


def test_an_index_out_of_range_is_an_error(device):
    cell = cell_of(lambda x, i: (x[i], x[0, 0, i : i + 4]))
    for index, message in [(3, "out of range for an axis of size 3"), (2, "must lie within its axis")]:
        with pytest.raises(sylvite.Error, match=message):
            cell(X, index)
    assert_same(cell(X, 1), (X[1], X[0, 0, 1:]))


def test_float16(device):
    half = X.astype(np.float16)
    results = cell_of(lambda x: (x * 3 + x, x[0] @ x[1].T, x.mean(), x.astype(sylvite.float32), ops.softmax(x, 1)))(
        half
    )
    assert_same(results[0], half * 3 + half, tolerance=0)
    assert_same(results[1:], (half[0] @ half[1].T, half.mean(), half.astype("f"), SOFTMAX.astype(np.float16)), 2e-3)


@pytest.mark.parametrize("size", [1, 2, 7, 100])
@pytest.mark.parametrize("descending", [False, True])
def test_sorts_are_stable_and_put_nan_last(size, descending, device):
    x = RANDOM.choice(np.float32([-np.inf, -1, 0, 2, np.inf, np.nan]), (size, 3))
    ranks = np.nan_to_num(x, nan=9, posinf=8, neginf=-8)
    order = np.argsort(-ranks if descending else ranks, 0, kind="stable").astype(np.int32)
    count = min(size, 60)
    whole, best = cell_of(lambda x: (ops.sort(x, 0, descending), ops.topk(x, count, 0, descending)))(x)
    for (values, positions), wanted in [(whole, order), (best, order[:count])]:
        np.testing.assert_array_equal(positions, wanted, strict=True)
        np.testing.assert_array_equal(values, np.take_along_axis(x, wanted, 0), strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_keep_their_digits_over_the_whole_range(dtype, device):
    names = "sin cos tan asin acos atan sinh cosh asinh acosh atanh log1p expm1".split()
    sizes = [*np.geomspace(1e-30, 1e38, 999), *np.linspace(0, 2, 201), 1 + 1e-6, 1 - 1e-6, 89.2, 710.3, np.inf, np.nan]
    x = np.concatenate([sizes, np.negative(sizes)]).astype(dtype)
    functions = [getattr(ops, name) for name in names]
    for name, result in zip(names, cell_of(lambda x: [function(x) for function in functions])(x), strict=True):
        with np.errstate(all="ignore"):
            exact = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
        np.testing.assert_allclose(result, exact, rtol=6 * np.finfo(dtype).eps, err_msg=name, strict=True)


def test_every_float16_survives_being_held_across_a_loop(device):
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    rows = np.stack([every] * 3, 1)
    np.testing.assert_array_equal(cell_of(lambda x: ops.maximum(x, x.max(1, True)))(rows), rows, strict=True)
    assert_same(
        cell_of(lambda x: ops.log_softmax(x))(np.zeros((6, 3), np.float16)), np.full((6, 3), -np.log(3), np.float16), 0
    )


@pytest.mark.parametrize("length", [1, 2, 7])
def test_arange_takes_a_symbolic_size(length):
    def ranges(x):
        return ops.arange(x.shape[0]), ops.arange(2, x.shape[0], 2), ops.arange(x.shape[0], 1, -3)

    model = sylvite.compile(ranges, np.zeros(4), target="reference", shapes={"x": ("n",)})
    results = [array.tolist() for array in model.run({"x": np.zeros(length)}).values()]
    assert results == [list(range(length)), list(range(2, length, 2)), list(range(length, 1, -3))]
