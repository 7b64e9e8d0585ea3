"""Small models with branches, loops, sequences and sizes from data, and the inputs that each is run on."""

import numpy as np

X = np.random.default_rng(6).standard_normal((5, 3)).astype(np.float32)
FUNCTION = '<domain: "local", opset_import: ["": 17, "local": 1]>\n'

DOUBLING = """m (float[n, 3] x, int64 most, bool go) => (float[n, 3] y) {
    y = Loop <body = b (int64 i, bool c, float[n, 3] v) => (bool again, float[n, 3] next) {
        step = Cast <to = 1> (i)
        twice = Add(v, v)
        next = Add(twice, step)
        top = ReduceMax <keepdims = 0> (next)
        limit = Constant <value_float = 100.0> ()
        again = Less(top, limit)
    }> (most, go, x)
}"""
ROW_BY_ROW = """m (float[n, 3] x) => (float[3] total, float[n, 3] totals) <float[3] zero = {0, 0, 0}, bool go = {1}> {
    n = Shape <end = 1> (x)
    total, totals = Loop <body = b (int64 i, bool c, float[3] v) => (bool again, float[3] next, float[3] seen) {
        again = Identity(c)
        row = Gather(x, i)
        next = Add(v, row)
        seen = Identity(next)
    }> (n, go, zero)
}"""
BACKWARDS = """m (float[n, 3] x) => (float[3] total, float[3, n] totals) <float[3] zero = {0, 0, 0}> {
    columns = Transpose(x)
    total, totals = Scan <num_scan_inputs = 2, scan_input_axes = [0, -1], scan_input_directions = [1, 0],
        scan_output_axes = [1], scan_output_directions = [1],
        body = b (float[3] v, float[3] a, float[3] b) => (float[3] next, float[3] seen) {
            next = Sum(v, a, a, b)
            seen = Mul(v, b)
        }> (zero, x, columns)
}"""
FUNCTIONS = f"""m (float[n, 3] x) => (float[n, 3] t, float[n, 3] z) <float top = {{0.5}}> {{
    t = local.Twice <slope = 0.5> (x)
    z = local.Leak(t, top)
}}
{FUNCTION} Leak <alpha: float = 0.25> (x, high) => (y) {{
    t = LeakyRelu <alpha: float = @alpha> (x)
    y = Clip(t, , high)
}}
{FUNCTION} Twice <slope> (x) => (y) {{
    t = local.Leak <alpha: float = @slope> (x)
    y = local.Leak(t)
}}"""
UNTIL_LARGE = """m (float[n, 3] x, float limit) => (float[n, 3] y, float[t, n, 3] seen, int64[t] steps)
    <int64 most = {9223372036854775807}> {
    first = ReduceMax <keepdims = 0> (x)
    go = Less(first, limit)
    y, seen, steps = Loop <body = b (int64 i, bool c, float[n, 3] v)
        => (bool again, float[n, 3] next, float[n, 3] old, int64 j) {
        next = Add(v, v)
        old = Identity(v)
        j = Identity(i)
        top = ReduceMax <keepdims = 0> (next)
        again = Less(top, limit)
    }> (most, go, x)
}"""
GROWING = """m (float[n, 3] x, int64 trips) => (float[a, 3] rows, float[n, b] columns) {
    rows, columns = Loop <body = b (int64 i, bool c, float[r, 3] u, float[n, s] v)
        => (bool again, float[p, 3] w, float[n, q] z) {
        again = Identity(c)
        step = Cast <to = 1> (i)
        fresh = Add(x, step)
        w = Concat <axis = 0> (u, fresh)
        total = ReduceMean <axes = [1]> (v)
        z = Concat <axis = 1> (total, v)
    }> (trips, , x, x)
}"""
PREFIXES = """m (float[n, 3] x) => (float[n, 1, 3] rows, float[n, 3] tops)
    <int64[1] zero = {0}, int64[1] one = {1}, bool go = {1}> {
    n = Shape <end = 1> (x)
    rows, tops = Loop <body = b (int64 i, bool c) => (bool again, float[1, 3] row, float[3] top) {
        again = Identity(c)
        start = Unsqueeze(i, zero)
        end = Add(start, one)
        row = Slice(x, start, end)
        prefix = Slice(x, zero, end)
        top = ReduceMax <axes = [0], keepdims = 0> (prefix)
    }> (n, go)
}"""
SQUEEZE_IF_ONE = """m (float[n, 3] x) => (float[k] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] flat = {-1}> {
    n = Shape <end = 1> (x)
    single = Equal(n, one)
    either = If <then_branch = t () => (float[3] a) { a = Squeeze(x, zero) },
                 else_branch = e () => (float[n, 3] b) { b = Neg(x) }> (single)
    turned = Transpose(either)
    y = Reshape(turned, flat)
}"""
PICK_IN_BRANCH = """m (float[n, 3] x, bool few) => (float[k, 3] y) <float zero = {0}> {
    kept = If <then_branch = t () => (float[k, 3] a) {
        top = ReduceMin <axes = [1], keepdims = 0> (x)
        mask = Less(top, zero)
        a = Compress <axis = 0> (x, mask)
    }, else_branch = e () => (float[k, 3] b) { b = Concat <axis = 0> (x, x) }> (few)
    y = Concat <axis = 0> (x, kept)
}"""
APPENDING = """m (float[n, 3] x, int64 trips) => (float[t, n, 3] stacked, float[n, k] joined, float[n, j] last)
    <int64[1] one = {1}, int64[1] zero = {0}, int64 end = {-1}> {
    none = SequenceEmpty()
    same, longer = Loop <body = b (int64 i, bool c, seq(float[n, 3]) s, seq(float[n, w]) t)
        => (bool again, seq(float[n, 3]) u, seq(float[n, w]) v) {
        again = Identity(c)
        step = Cast <to = 1> (i)
        item = Mul(x, step)
        u = SequenceInsert(s, item)
        width = Add(i, one)
        part = Slice(item, zero, width, one)
        v = SequenceInsert(t, part)
    }> (trips, , none, none)
    stacked = ConcatFromSequence <axis = 0, new_axis = 1> (same)
    joined = ConcatFromSequence <axis = -1> (longer)
    last = SequenceAt(longer, end)
}"""
SPLITTING = """m (float[n, 3] x, int64 at) => (float[3] row, float[n, k] rest, int64 count, float[m, 3] more)
    <int64 two = {2}, int64 zero = {0}> {
    rows = SplitToSequence <keepdims = 0> (x)
    row = SequenceAt(rows, at)
    count = SequenceLength(rows)
    columns = SplitToSequence <axis = 1> (x, two)
    negated = SequenceMap <body = b (float[n, w] v) => (float[n, w] z) { z = Neg(v) }> (columns)
    fewer = SequenceErase(negated, at)
    rest = ConcatFromSequence <axis = 1> (fewer)
    pairs = SplitToSequence(x, two)
    first = SequenceInsert(pairs, x, zero)
    more = ConcatFromSequence <axis = 0> (first)
}"""
CHOSEN_LIST = """m (float[n, 3] x, bool both) => (float[k, 3] y) {
    items = If <then_branch = t () => (seq(float[n, 3]) a) { a = SequenceConstruct(x, x) },
                else_branch = e () => (seq(float[n, 3]) b) { b = SequenceConstruct(x) }> (both)
    wrapped = Optional(items)
    plain = OptionalGetElement(wrapped)
    y = ConcatFromSequence <axis = 0> (plain)
}"""
SIZES_FROM_DATA = """m (float[n, 3] x, int64[1] k, int64[2] shape, int64[4] pads)
    => (float[a, 3] top, float[b, c] shaped, float[d, e] padded, float[f, 3] tail, int64[g] range)
    <int64[1] far = {99}, int64 one = {1}, int64 down = {-2}> {
    top, places = TopK <axis = 0> (x, k)
    shaped = Reshape(x, shape)
    padded = Pad(x, pads)
    back = Neg(k)
    tail = Slice(x, back, far)
    start = Squeeze(k)
    range = Range(start, down, down)
}"""
DETECTIONS = """m (float[b, n, 4] boxes, float[b, c, n] scores, float least)
    => (int64[k, 3] picked, int64[u] classes, int64[u] counts)
    <int64[1] most = {9}, float overlap = {0.2}, int64 one = {1}> {
    picked = NonMaxSuppression <center_point_box = 1> (boxes, scores, most, overlap, least)
    column = Gather <axis = 1> (picked, one)
    classes, first, inverse, counts = Unique(column)
}"""


def feeds(*rows):
    return [{name: np.asarray(value) for name, value in row.items()} for row in rows]


def detections(batch, classes, count, least):
    random = np.random.default_rng(count)
    shapes = {"boxes": (batch, count, 4), "scores": (batch, classes, count)}
    return {name: random.random(shape, np.float32) for name, shape in shapes.items()} | {"least": np.float32(least)}


MODELS = {
    "doubling": (
        DOUBLING,
        [{"x": X, "most": np.array(most), "go": np.array(go)} for most in (0, 2, 99) for go in (True, False)],
    ),
    "row by row": (ROW_BY_ROW, [{"x": X}, {"x": X[:1]}]),
    "backwards": (BACKWARDS, [{"x": X}, {"x": X[:2]}]),
    "functions": (FUNCTIONS, [{"x": X}]),
    "until large": (
        UNTIL_LARGE,
        feeds(*({"x": X[:n], "limit": np.float32(limit)} for n, limit in [(5, 1e30), (2, 9)])),
    ),
    "growing": (GROWING, feeds({"x": X, "trips": 40}, {"x": X[:1], "trips": 0}, {"x": X[:2], "trips": 3})),
    "prefixes": (PREFIXES, feeds({"x": X}, {"x": X[:1]})),
    "squeeze if one": (SQUEEZE_IF_ONE, feeds({"x": X}, {"x": X[:1]})),
    "pick in branch": (PICK_IN_BRANCH, feeds(*({"x": x, "few": few} for x in (X, abs(X)) for few in (True, False)))),
    "appending": (APPENDING, feeds({"x": X, "trips": 5}, {"x": X[:2], "trips": 1})),
    "splitting": (SPLITTING, feeds({"x": X, "at": -1}, {"x": X[:2], "at": 0})),
    "chosen list": (CHOSEN_LIST, feeds({"x": X, "both": True}, {"x": X, "both": False})),
    "sizes from data": (
        SIZES_FROM_DATA,
        feeds(
            {"x": X, "k": [4], "shape": [-1, 5], "pads": [1, -1, -2, 3]},
            {"x": X[:2], "k": [1], "shape": [0, -1], "pads": [0, 0, 0, 0]},
        ),
    ),
    "detections": (DETECTIONS, feeds(detections(2, 3, 70, 0.3), detections(1, 5, 3, 0.5), detections(1, 2, 9, 2))),
}
