from sylvite import Parameter, Tensor, initializer, nn, ops


class Voice(nn.Cell):
    """The chance of speech in the next 512 samples of a stream at 16 kHz."""

    def __init__(self, silero: str) -> None:
        super().__init__()
        self.silero = nn.ONNX(silero)
        self.state = Parameter(initializer("zeros", (2, 1, 128)))
        self.context = Parameter(initializer("zeros", (64,)))

    def construct(self, samples: Tensor) -> dict[str, Tensor]:
        window = ops.concat((self.context, samples))
        chance, state = self.silero(input=window[None], state=self.state, sr=16000)
        ops.assign(self.state, state)
        ops.assign(self.context, samples[-64:])
        return {"chance": chance[0]}
