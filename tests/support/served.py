"""Small models for the server's tests, and what they should answer."""

import numpy as np
from sylvite import Parameter, Tensor, nn

TYPES = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float double bfloat16".split()
TABLE = np.float32([[1, 2], [30, 40], [-500, 600], [7, 0.5]])
FOR_EVER = -1


def lookup_then(last_steps):
    """Rows of TABLE, to which a loop adds 1 on each of its trips."""
    return f"""lookup (int64[batch] ids, int64 trips) => (float[batch, 2] y)
        <float[4, 2] table = {{{", ".join(map(str, TABLE.ravel()))}}},
         float one = {{1}}, int64 none = {{0}}, int64 step = {{1}}> {{
        rows = Gather(table, ids)
        is_idle = Equal(trips, none)
        starts = Not(is_idle)
        sums = Loop <body = trip (int64 i, bool go, float[batch, 2] a) => (bool on, float[batch, 2] b) {{
            made = Add(i, step)
            is_done = Equal(made, trips)
            on = Not(is_done)
            b = Add(a, one)
        }}> ("", starts, rows)
        {last_steps}
    }}"""


def ports(prefix):
    return ", ".join(f"{kind}[{kind}_count] {prefix}{kind}" for kind in TYPES)


TEXTS = {
    "lookup": lookup_then("y = Identity(sums)"),
    "negated": lookup_then("y = Neg(sums)"),
    "centred": lookup_then("mean = ReduceMean <axes = [0]> (sums) y = Sub(sums, mean)"),
    "quantised": lookup_then("q, scale, zero = DynamicQuantizeLinear(sums) y = DequantizeLinear(q, scale, zero)"),
    "echo": f"echo ({ports('in_')}) => ({ports('out_')}) {{"
    + " ".join(f"out_{kind} = Identity(in_{kind})" for kind in TYPES)
    + "}",
    # Its samples lie along the innermost axis, an outer one, and one between.
    "kernels": """kernels (float[batch, 67] x, float[67, batch] columns, float[3, batch, length] signal,
                           float[67, 1] narrow, float[67, 70] wide, float[5, 3, 3] filters)
        => (float[batch, 1] dot, float[batch, 70] product, float[70, batch] turned, float[batch] sums,
            float[67, batch] shares, float[batch, 5, short] filtered, float[batch] mean) {
        dot = MatMul(x, narrow)
        product = MatMul(x, wide)
        turned = Gemm <transA = 1> (wide, columns)
        sums = ReduceL2 <axes = [0], keepdims = 0> (columns)
        shares = Softmax <axis = 0> (columns)
        channels = Transpose <perm = [1, 0, 2]> (signal)
        filtered = Conv(channels, filters)
        mean = ReduceMean <axes = [0, 2], keepdims = 0> (signal)
    }""",
    "history": """history (int64[1] word, int64[length] past) => (int64[more] words, int64[more] longer) {
        longer = Concat <axis = 0> (past, word)
        words = Identity(longer)
    }""",
}


def lookup(*ids, trips=0):
    return {"ids": np.array(ids, np.int64), "trips": np.int64(trips)}


class Total(nn.Cell):
    """The sum of all its inputs so far, and 100."""

    example_inputs = (Tensor(np.zeros(2, np.float32)),)

    def __init__(self):
        super().__init__()
        self.total = Parameter(Tensor(np.float32([100, 100])))

    def construct(self, x):
        self.total = self.total + x
        return self.total
