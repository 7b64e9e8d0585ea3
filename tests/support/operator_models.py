"""Models of one node, for operators and options that ONNX's own cases leave out."""

import numpy as np

RANDOM = np.random.default_rng(5)
TYPE_NAMES = {"float32": "float", "float64": "double"}


def real(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32) / 2


def codes(*shape, dtype=np.uint8):
    return RANDOM.integers(0, 256 if dtype == np.uint8 else 60, shape).astype(dtype)


def node(call, *inputs, outputs="y"):
    """An input may be None. `outputs` gives the names, each after its type unless that is float."""
    feed = {f"x{i}": np.asarray(array) for i, array in enumerate(inputs) if array is not None}
    declared = [f"{TYPE_NAMES.get(x.dtype.name, x.dtype.name)}{list(x.shape) or ''} {name}" for name, x in feed.items()]
    results = [["float", *each.split()][-2:] for each in outputs.split(",") if each.strip()]
    names = ", ".join(each.split()[-1] if each.strip() else "" for each in outputs.split(","))
    given = ", ".join(f"x{i}" if f"x{i}" in feed else "" for i in range(len(inputs)))
    signature = f"({', '.join(declared)}) => ({', '.join(f'{kind}[] {name}' for kind, name in results)})"
    return f"m {signature} {{ {names} = {call} ({given}) }}", [feed]


def fused(call, *inputs, **options):
    return node(f"com.microsoft.{call}", *inputs, **options)


def grouped_query(options, length, past, ends, packed=False):
    heads = [real(2, length, 128), None, None] if packed else [real(2, length, width) for width in (64, 32, 32)]
    caches = [real(2, 2, past, 16), real(2, 2, past, 16)]
    tables = [real(20, 8), real(20, 8)] if "rotary" in options else []
    call = f"GroupQueryAttention <num_heads = 4, kv_num_heads = 2{options}>"
    return fused(call, *heads, *caches, np.int32(ends) - 1, np.int32(max(ends)), *tables, outputs="y, k, v")


def narrow_matmul(bits, zero_points, rows=3):
    call = f"MatMulNBits <K = 40, N = 5, bits = {bits}, block_size = 16>"
    return fused(call, real(2, rows, 40), codes(5, 3, 2 * bits), real(5, 3) / 2**bits, zero_points, None, real(5))


def coded(*shape, dtype=np.uint8):
    """Codes, their scale and their zero point."""
    return codes(*shape, dtype=dtype), np.float32(RANDOM.uniform(0.01, 0.02)), codes(dtype=dtype)


def on_codes(call, *inputs, scale=0.0213):
    return fused(call, *inputs, np.float32(scale), np.uint8(90), outputs="uint8 y")


TOKENS = real(2, 3, 8)
MASK = np.int32([[1, 1, 1, 1, 0], [0, 1, 1, 1, 1]])
IDS = np.int32([[3, 0, 6], [1, 1, 2]])
NARROW = """<ir_version: 10, opset_import: ["": 21]>
m (float[n, 4] x) => (float[n, 3] y, float[n, 4] z)
    <int4[4, 3] w = {135, 31, 98, 165, 212, 3}, float[2, 3] scales = {1, 2, 3, 0.5, 0.25, 4},
     float step = {0.125}, uint4 zero = {5}> {
    weights = DequantizeLinear <axis = 0, block_size = 2> (w, scales)
    y = MatMul(x, weights)
    coarse = QuantizeLinear(x, step, zero)
    z = DequantizeLinear(coarse, step, zero)
}"""

MODELS = {
    "gelu": fused("Gelu", TOKENS),
    "bias gelu": fused("BiasGelu", TOKENS, real(8)),
    "fast gelu": fused("FastGelu", TOKENS, real(8)),
    "quick gelu": fused("QuickGelu", TOKENS),
    "fused conv": fused(
        'FusedConv <activation = "HardSigmoid", activation_params = [0.3, 0.4], pads = [1, 0, 1, 0]>',
        *(real(1, 2, 4, 4), real(3, 2, 3, 3), real(3), real(1, 3, 4, 2)),
    ),
    "fused gemm": fused(
        'FusedGemm <activation = "LeakyRelu", activation_alpha = 0.2, transB = 1>', real(2, 4), real(3, 4)
    ),
    "fused matmul": fused("FusedMatMul <alpha = 0.5, transA = 1, transBatchB = 1>", real(2, 4, 3), real(4, 2, 5)),
    "skip norm": fused("SkipLayerNormalization", TOKENS, real(1, 3, 8), real(8), real(8), real(8), outputs="y,,,s"),
    "skip rms norm": fused(
        "SkipSimplifiedLayerNormalization", TOKENS, real(2, 3, 8), real(8), real(8), outputs="y,,,s"
    ),
    "simplified norm": node("SimplifiedLayerNormalization <epsilon = 0.01>", TOKENS, real(8)),
    "embedding norm": fused(
        "EmbedLayerNormalization",
        *(IDS, IDS % 2, real(7, 8), real(5, 8), real(2, 8), real(8), real(8), MASK[:, 2:]),
        outputs="y, int32 lengths, s",
    ),
    "integer matmul": fused(
        "MatMulIntegerToFloat",
        codes(3, 8),
        codes(8, 5, dtype=np.int8),
        real(1) / 99,
        real(5) / 99,
        codes(1),
        None,
        real(5),
    ),
    "dynamic matmul": fused("DynamicQuantizeMatMul", TOKENS, codes(8, 5), real(5) / 99, codes(5), real(5)),
    "4 bits": narrow_matmul(4, None),
    "4 bits with zero points": narrow_matmul(4, codes(5, 2), rows=5),
    "4 bits with real zero points": narrow_matmul(4, real(5, 3)),
    "2 bits": narrow_matmul(2, codes(5, 1)),
    "4-bit embedding": fused("GatherBlockQuantized <block_size = 16>", codes(7, 24), IDS, real(7, 3), codes(7, 2)),
    "4-bit types": (NARROW, [{"x": 2 * real(5, 4)}]),
    "attention": fused(
        "Attention <num_heads = 2, qkv_hidden_sizes = [4, 4, 6]>", TOKENS, real(8, 14), real(14), np.int32([3, 2])
    ),
    "attention padded at the start": fused(
        "Attention <num_heads = 2>", TOKENS, real(8, 12), real(12), np.int32([3, 2, 1, 0])
    ),
    "attention with a past": fused(
        "Attention <num_heads = 2, unidirectional = 1>",
        *(TOKENS, real(8, 12), real(12), MASK, real(2, 2, 2, 2, 2)),
        outputs="y, present",
    ),
    "multi-head attention": fused(
        "MultiHeadAttention <num_heads = 2, scale = 0.3>",
        *(TOKENS, real(2, 3, 8), real(2, 3, 8), real(24), MASK, real(1, 2, 3, 5), real(2, 2, 2, 4), real(2, 2, 2, 4)),
        outputs="y, k, v",
    ),
    "cross attention": fused("MultiHeadAttention <num_heads = 2>", TOKENS, real(2, 2, 5, 4), real(2, 2, 5, 4)),
    "rotary": fused("RotaryEmbedding", TOKENS, np.int64([2]), real(9, 2), real(9, 2)),
    "rotary in part": fused(
        "RotaryEmbedding <interleaved = 1, num_heads = 2, rotary_embedding_dim = 4>",
        *(real(2, 2, 3, 6), IDS.astype(np.int64), real(9, 2), real(9, 2)),
    ),
    "grouped prompt": grouped_query(", do_rotary = 1, local_window_size = 2", 5, 0, [5, 5], packed=True),
    "grouped token": grouped_query(", do_rotary = 1, rotary_interleaved = 1, softcap = 2.0", 1, 4, [5, 5]),
    "transposed convolution": node(
        "ConvTranspose <strides = [3, 2, 1], dilations = [2, 1, 2], pads = [4, 0, 1, 1, 3, 0], "
        "output_padding = [2, 1, 0], group = 2>",
        *(real(2, 4, 3, 4, 2), real(4, 3, 3, 5, 2), real(6)),
    ),
    "pooled positions": node(
        "MaxPool <kernel_shape = [2, 3], pads = [1, 1, 0, 1], strides = [2, 1], storage_order = 1>",
        np.round(real(2, 3, 5, 4)),
        outputs="y, int64 at",
    ),
    "regions": node(
        "RoiAlign <output_height = 2, output_width = 3, spatial_scale = 0.5>",
        *(real(2, 3, 7, 9), np.float32([[1, 2, 17, 11], [-6, 3, 4, 30], [5, 5, 5, 5]]), np.int64([1, 0, 1])),
    ),
    **{
        f"top {count} of {length} {dtype}": node(
            f"TopK <axis = 0, largest = {count % 2}>",
            (real(length, 2) * spread).astype(dtype),
            np.int64([count]),
            outputs=f"{TYPE_NAMES.get(dtype, dtype)} y, int64 at",
        )
        for count, length, dtype, spread in [
            (3, 99, "float32", 1),
            (70, 999, "int32", 9),
            (201, 201, "float64", 1e9),
            (41, 500, "int64", 1e18),
        ]
    },
    "quantised sum": on_codes("QLinearAdd", *coded(2, 3, 8), *coded(3, 1)),
    "quantised product without a last zero point": fused(
        "QLinearMul",
        *(*coded(9, dtype=np.int8), *coded(9, dtype=np.int8), np.float32(0.0031)),
        outputs="int8 y",
    ),
    "quantised sigmoid": on_codes("QLinearSigmoid", *coded(20), scale=0.0071),
    "quantised leaky relu": on_codes("QLinearLeakyRelu <alpha = 0.3>", *coded(20)),
    "quantised pool": on_codes("QLinearAveragePool <kernel_shape = [3, 2], pads = [1, 0, 1, 1]>", *coded(1, 2, 4, 3)),
    "quantised global pool": on_codes("QLinearGlobalAveragePool", *coded(2, 5, 3, 3)),
    **{
        f"quantised softmax of opset {opset}": fused(
            f"QLinearSoftmax <axis = 1, opset = {opset}>",
            *(*coded(2, 3, 4), np.float32(1 / 256), np.uint8(0)),
            outputs="uint8 y",
        )
        for opset in (12, 13)
    },
    "quantised concat": fused(
        "QLinearConcat <axis = 1>", *coded()[1:], *coded(2, 3), *coded(2, 1), *coded(2, 4), outputs="uint8 y"
    ),
    "quantised choice": on_codes("QLinearWhere", real(3, 4) > 0, *coded(3, 4), *coded(4)),
    "quantised gemm": on_codes("QGemm <transA = 1>", *coded(8, 3), *coded(8, 5), None, scale=0.113),
    "quantised gemm to floats": fused(
        "QGemm <transB = 1, alpha = 0.5>",
        *(*coded(3, 8), codes(5, 8), abs(real(5)) / 99, codes(5), 50 * codes(5, dtype=np.int32)),
    ),
    "determinants": node("Det", real(3, 5, 5)),
}
