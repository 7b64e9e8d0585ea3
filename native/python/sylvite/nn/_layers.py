"""Dense layers, embeddings, norms and attention."""

from typing import Any

from sylvite import ops
from sylvite._core import Error
from sylvite._dtypes import float32
from sylvite._parameter import Parameter, initializer
from sylvite.nn._activations import get_activation
from sylvite.nn._cell import Cell


def weight(init: Any, *shape: int, dtype: Any = float32, trainable: bool = True) -> Parameter:
    return Parameter(initializer(init, shape, dtype), requires_grad=trainable)


class Dense(Cell):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        activation: Any = None,
        dtype: Any = float32,
    ) -> None:
        self.weight = weight(weight_init, out_channels, in_channels, dtype=dtype)
        self.bias = weight(bias_init, out_channels, dtype=dtype) if has_bias else None
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Any) -> Any:
        y = ops.dense(x, self.weight, self.bias)
        return y if self.activation is None else self.activation(y)


class Embedding(Cell):
    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: Any = float32,
        padding_idx: int | None = None,
    ) -> None:
        self.embedding_table = weight(embedding_table, vocab_size, embedding_size, dtype=dtype)
        if padding_idx is not None:
            self.embedding_table[padding_idx] = 0

    def construct(self, ids: Any) -> Any:
        return ops.gather(self.embedding_table, ids, 0)


class BatchNorm2d(Cell):
    """Uses its moving statistics."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
    ) -> None:
        self.gamma = weight(gamma_init, num_features, trainable=affine)
        self.beta = weight(beta_init, num_features, trainable=affine)
        self.moving_mean = weight(moving_mean_init, num_features, trainable=False)
        self.moving_variance = weight(moving_var_init, num_features, trainable=False)
        self.eps = eps

    def construct(self, x: Any) -> Any:
        return ops.batch_norm(x, self.moving_mean, self.moving_variance, self.gamma, self.beta, self.eps)


class LayerNorm(Cell):
    """Normalises over the axes from `begin_norm_axis` on."""

    def __init__(
        self,
        normalized_shape: Any,
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        epsilon: float = 1e-7,
    ) -> None:
        shape = (normalized_shape,) if isinstance(normalized_shape, int) else normalized_shape
        self.gamma, self.beta = weight(gamma_init, *shape), weight(beta_init, *shape)
        self.begin_norm_axis, self.epsilon = begin_norm_axis, epsilon

    def construct(self, x: Any) -> Any:
        return ops.layer_norm_from(x, self.gamma, self.beta, self.begin_norm_axis, self.epsilon)


def _masked(scores: Any, mask: Any) -> Any:
    """True hides a position, and a float is added to its score."""
    return ops.masked_fill(scores, mask, float("-inf")) if mask.dtype == bool else scores + mask


class MultiheadAttention(Cell):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        has_bias: bool = True,
        *,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
    ) -> None:
        if embed_dim % num_heads:
            raise Error(f"{num_heads} heads do not divide the width {embed_dim}")
        widths = (embed_dim, kdim or embed_dim, vdim or embed_dim)
        self.is_packed = len(set(widths)) == 1
        if self.is_packed:
            self.in_proj_weight = weight("xavier_uniform", 3 * embed_dim, embed_dim)
        else:
            self.q_proj_weight, self.k_proj_weight, self.v_proj_weight = (
                weight("xavier_uniform", embed_dim, each) for each in widths
            )
        self.in_proj_bias = weight("zeros", 3 * embed_dim) if has_bias else None
        self.out_proj = Dense(embed_dim, embed_dim, "xavier_uniform", has_bias=has_bias)
        self.embed_dim, self.num_heads, self.batch_first = embed_dim, num_heads, batch_first

    def _heads(self, x: Any, which: int) -> Any:
        """To [batch, heads, length, width]."""
        rows = slice(which * self.embed_dim, (which + 1) * self.embed_dim)
        weights = self.in_proj_weight[rows] if self.is_packed else getattr(self, "qkv"[which] + "_proj_weight")
        y = ops.dense(x, weights, None if self.in_proj_bias is None else self.in_proj_bias[rows])
        y = y[None] if y.ndim == 2 else y if self.batch_first else y.swapaxes(0, 1)
        return y.reshape(y.shape[0], y.shape[1], self.num_heads, self.embed_dim // self.num_heads).swapaxes(1, 2)

    def construct(
        self,
        query: Any,
        key: Any,
        value: Any,
        key_padding_mask: Any = None,
        need_weights: bool = True,
        attn_mask: Any = None,
        average_attn_weights: bool = True,
    ) -> Any:
        queries = self._heads(query, 0)
        batch, heads, length, width = queries.shape
        scores = (queries * width**-0.5) @ self._heads(key, 1).swapaxes(2, 3)
        if attn_mask is not None:
            scores = _masked(scores, attn_mask if attn_mask.ndim == 2 else attn_mask.reshape(batch, heads, length, -1))
        if key_padding_mask is not None:
            scores = _masked(scores, key_padding_mask.reshape(batch, 1, 1, -1))
        weights = ops.softmax(scores)
        y = self.out_proj((weights @ self._heads(value, 2)).swapaxes(1, 2).reshape(batch, length, heads * width))
        weights = weights.mean(1) if average_attn_weights else weights
        results = (y[0], weights[0]) if query.ndim == 2 else (y if self.batch_first else y.swapaxes(0, 1), weights)
        return results if need_weights else results[:1]
