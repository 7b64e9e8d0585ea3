"""LSTM and GRU, with MindSpore's and PyTorch's parameters."""

from typing import Any

import numpy as np

from sylvite import ops
from sylvite.nn._cell import Cell
from sylvite.nn._layers import weight


class _Recurrent(Cell):
    gates: int

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
    ) -> None:
        self.hidden_size, self.num_layers, self.has_bias, self.batch_first = (
            hidden_size,
            num_layers,
            has_bias,
            batch_first,
        )
        self.directions = ("", "_reverse") if bidirectional else ("",)
        rows, bound = self.gates * hidden_size, hidden_size**-0.5
        for layer in range(num_layers):
            features = hidden_size * len(self.directions) if layer else input_size
            shapes: dict[str, tuple[int, ...]] = {"weight_ih": (rows, features), "weight_hh": (rows, hidden_size)}
            shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)} if has_bias else {}
            for direction in self.directions:
                for name, shape in shapes.items():
                    setattr(
                        self, f"{name}_l{layer}{direction}", weight(np.random.uniform(-bound, bound, shape), *shape)
                    )

    def _run(self, x: Any, initial: Any, count: int, lengths: Any) -> Any:
        """Gives every step's output, then the `count` kinds of last state."""
        x = x.swapaxes(0, 1) if self.batch_first else x
        zeros = ops.zeros((x.shape[1], self.hidden_size), x.dtype)
        last: list[Any] = []
        for layer in range(self.num_layers):
            outputs = []
            for direction in self.directions:
                weights = [getattr(self, f"weight_{part}_l{layer}{direction}") for part in ("ih", "hh")]
                biases = [getattr(self, f"bias_{part}_l{layer}{direction}") for part in ("ih", "hh") if self.has_bias]
                states = [zeros] * count if initial is None else [state[len(last)] for state in initial]
                output, *states = ops.recurrent(x, weights, biases, states, lengths, direction != "")
                outputs.append(output)
                last.append(states)
            x = ops.concat(outputs, 2)
        return x.swapaxes(0, 1) if self.batch_first else x, *[ops.stack(states) for states in zip(*last, strict=True)]


class LSTM(_Recurrent):
    gates = 4

    def construct(self, x: Any, hx: Any = None, seq_length: Any = None) -> Any:
        output, hidden, cell = self._run(x, hx, 2, seq_length)
        return output, (hidden, cell)


class GRU(_Recurrent):
    gates = 3

    def construct(self, x: Any, hx: Any = None, seq_length: Any = None) -> Any:
        return self._run(x, None if hx is None else [hx], 1, seq_length)
