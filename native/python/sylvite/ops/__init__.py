"""Operators, under MindSpore's names: as functions, and as classes that take their settings first."""

from typing import Any

from sylvite._dtypes import int32
from sylvite.ops._arithmetic import (
    abs,
    acos,
    acosh,
    add,
    addn,
    asin,
    asinh,
    assign,
    assign_add,
    assign_sub,
    atan,
    atanh,
    cast,
    ceil,
    clip,
    cos,
    cosh,
    depend,
    div,
    elu,
    equal,
    erf,
    exp,
    expm1,
    floor,
    floor_div,
    floor_mod,
    gelu,
    greater,
    greater_equal,
    hardsigmoid,
    hardswish,
    identity,
    isfinite,
    isnan,
    leaky_relu,
    less,
    less_equal,
    log,
    log1p,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    masked_fill,
    maximum,
    minimum,
    mul,
    neg,
    not_equal,
    pow,
    reciprocal,
    relu,
    relu6,
    round,
    rsqrt,
    select,
    sigmoid,
    sign,
    silu,
    sin,
    sinh,
    softplus,
    softsign,
    sqrt,
    square,
    sub,
    tan,
    tanh,
)
from sylvite.ops._classes import Primitive, operator_class
from sylvite.ops._indexing import (
    gather,
    gather_elements,
    gather_nd,
    items,
    slice_by_size,
    strided_slice,
    tensor_scatter_update,
    with_items,
)
from sylvite.ops._network import (
    avg_pool,
    batch_norm,
    bias_add,
    conv,
    dense,
    layer_norm_from,
    matmul,
    matmul_transposed,
    max_pool,
    recurrent,
)
from sylvite.ops._reductions import (
    all,
    amax,
    amin,
    any,
    argmax,
    argmin,
    cumprod,
    cumsum,
    einsum,
    log_softmax,
    mean,
    prod,
    softmax,
    softmax_cross_entropy_with_logits,
    sort,
    sum,
    topk,
)
from sylvite.ops._shapes import (
    arange,
    broadcast_to,
    concat,
    dtype,
    expand_dims,
    eye,
    fill,
    flatten,
    flip,
    full,
    one_hot,
    ones,
    ones_like,
    pad,
    pad_axes,
    rank,
    ravel,
    reshape,
    shape,
    size,
    split,
    split_evenly,
    squeeze,
    stack,
    swapaxes,
    tile,
    transpose,
    tril,
    triu,
    unstack,
    zeros,
    zeros_like,
)

cat, where, unsqueeze, clamp, clip_by_value, permute = concat, select, expand_dims, clip, clip, transpose
conv1d, conv2d, bmm, negative, remainder, floor_divide = conv, conv, matmul, neg, floor_mod, floor_div
reduce_sum, reduce_mean, reduce_max, reduce_min, reduce_prod = sum, mean, amax, amin, prod


def _position(function: Any) -> Any:
    return lambda x, axis, output_type: function(x, axis).astype(output_type)


def _with_value(position: Any, extreme: Any) -> Any:
    return lambda x, axis, keep_dims: (position(x, axis, keep_dims), extreme(x, axis, keep_dims))


def _convolve(x: Any, weight: Any, **given: Any) -> Any:
    return conv(x, weight, None, *(given[name] for name in ("stride", "pad_mode", "pad", "dilation", "group")))


Abs = operator_class("Abs", abs)
Add = operator_class("Add", add)
AddN = operator_class("AddN", addn)
ArgMaxWithValue = operator_class("ArgMaxWithValue", _with_value(argmax, amax), axis=0, keep_dims=False)
ArgMinWithValue = operator_class("ArgMinWithValue", _with_value(argmin, amin), axis=0, keep_dims=False)
Argmax = operator_class("Argmax", _position(argmax), axis=-1, output_type=int32)
Argmin = operator_class("Argmin", _position(argmin), axis=-1, output_type=int32)
Assign = operator_class("Assign", assign)
AssignAdd = operator_class("AssignAdd", assign_add)
AssignSub = operator_class("AssignSub", assign_sub)
AvgPool = operator_class("AvgPool", avg_pool, kernel_size=1, strides=1, pad_mode="valid")
BiasAdd = operator_class("BiasAdd", bias_add)
BroadcastTo = operator_class("BroadcastTo", broadcast_to, shape=())
Cast = operator_class("Cast", cast)
Ceil = operator_class("Ceil", ceil)
Concat = operator_class("Concat", concat, axis=0)
Conv2D = operator_class(
    "Conv2D",
    _convolve,
    out_channel=None,
    kernel_size=None,
    mode=1,
    pad_mode="valid",
    pad=0,
    stride=1,
    dilation=1,
    group=1,
)
Cos = operator_class("Cos", cos)
CumProd = operator_class("CumProd", cumprod)
CumSum = operator_class("CumSum", cumsum)
DType = operator_class("DType", dtype)
Depend = operator_class("Depend", depend)
Div = operator_class("Div", div)
Elu = operator_class("Elu", elu, alpha=1.0)
Equal = operator_class("Equal", equal)
Erf = operator_class("Erf", erf)
Exp = operator_class("Exp", exp)
ExpandDims = operator_class("ExpandDims", expand_dims)
Eye = operator_class("Eye", eye)
Fill = operator_class("Fill", fill)
Flatten = operator_class("Flatten", flatten)
Floor = operator_class("Floor", floor)
FloorDiv = operator_class("FloorDiv", floor_div)
FloorMod = operator_class("FloorMod", floor_mod)
Gather = operator_class("Gather", gather)
GatherD = operator_class("GatherD", gather_elements)
GatherNd = operator_class("GatherNd", gather_nd)
GeLU = operator_class("GeLU", gelu, approximate="tanh")
Greater = operator_class("Greater", greater)
GreaterEqual = operator_class("GreaterEqual", greater_equal)
HSigmoid = operator_class("HSigmoid", hardsigmoid)
HSwish = operator_class("HSwish", hardswish)
Identity = operator_class("Identity", identity)
IsFinite = operator_class("IsFinite", isfinite)
IsNan = operator_class("IsNan", isnan)
Less = operator_class("Less", less)
LessEqual = operator_class("LessEqual", less_equal)
Log = operator_class("Log", log)
LogSoftmax = operator_class("LogSoftmax", log_softmax, axis=-1)
LogicalAnd = operator_class("LogicalAnd", logical_and)
LogicalNot = operator_class("LogicalNot", logical_not)
LogicalOr = operator_class("LogicalOr", logical_or)
MatMul = operator_class("MatMul", matmul_transposed, transpose_a=False, transpose_b=False)
MaxPool = operator_class("MaxPool", max_pool, kernel_size=1, strides=1, pad_mode="valid")
Maximum = operator_class("Maximum", maximum)
Minimum = operator_class("Minimum", minimum)
Mul = operator_class("Mul", mul)
Neg = operator_class("Neg", neg)
NotEqual = operator_class("NotEqual", not_equal)
OneHot = operator_class("OneHot", one_hot, axis=-1)
Ones = operator_class("Ones", ones)
OnesLike = operator_class("OnesLike", ones_like)
Pad = operator_class("Pad", pad_axes, paddings=())
Pow = operator_class("Pow", pow)
Rank = operator_class("Rank", rank)
ReLU = operator_class("ReLU", relu)
ReLU6 = operator_class("ReLU6", relu6)
Reciprocal = operator_class("Reciprocal", reciprocal)
ReduceAll = operator_class("ReduceAll", all, keep_dims=False)
ReduceAny = operator_class("ReduceAny", any, keep_dims=False)
ReduceMax = operator_class("ReduceMax", amax, keep_dims=False)
ReduceMean = operator_class("ReduceMean", mean, keep_dims=False)
ReduceMin = operator_class("ReduceMin", amin, keep_dims=False)
ReduceProd = operator_class("ReduceProd", prod, keep_dims=False)
ReduceSum = operator_class("ReduceSum", sum, keep_dims=False)
Reshape = operator_class("Reshape", reshape)
Round = operator_class("Round", round)
Rsqrt = operator_class("Rsqrt", rsqrt)
Select = operator_class("Select", select)
Shape = operator_class("Shape", shape)
Sigmoid = operator_class("Sigmoid", sigmoid)
Sign = operator_class("Sign", sign)
Sin = operator_class("Sin", sin)
Size = operator_class("Size", size)
Slice = operator_class("Slice", slice_by_size)
Softmax = operator_class("Softmax", softmax, axis=-1)
SoftmaxCrossEntropyWithLogits = operator_class("SoftmaxCrossEntropyWithLogits", softmax_cross_entropy_with_logits)
Softplus = operator_class("Softplus", softplus)
Softsign = operator_class("Softsign", softsign)
Sort = operator_class("Sort", sort, axis=-1, descending=False)
Split = operator_class("Split", split_evenly, axis=0, output_num=1)
Sqrt = operator_class("Sqrt", sqrt)
Square = operator_class("Square", square)
Squeeze = operator_class("Squeeze", squeeze, axis=())
Stack = operator_class("Stack", stack, axis=0)
StridedSlice = operator_class("StridedSlice", strided_slice)
Sub = operator_class("Sub", sub)
Tanh = operator_class("Tanh", tanh)
TensorScatterUpdate = operator_class("TensorScatterUpdate", tensor_scatter_update)
Tile = operator_class("Tile", tile)
TopK = operator_class("TopK", topk, sorted=True)
Transpose = operator_class("Transpose", transpose)
Unstack = operator_class("Unstack", unstack, axis=0)
Zeros = operator_class("Zeros", zeros)
ZerosLike = operator_class("ZerosLike", zeros_like)
BatchMatMul, GatherV2, Gelu, Pack, RealDiv, TensorAdd, Unpack = MatMul, Gather, GeLU, Stack, Div, Add, Unstack
