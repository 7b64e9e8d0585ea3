from sylvite import Tensor, nn, ops


class Embedder(nn.Cell):
    """A sentence's tokens, of any number, as one vector of length 1."""

    def __init__(self, minilm: str) -> None:
        super().__init__()
        self.minilm = nn.ONNX(minilm)

    def construct(self, tokens: Tensor) -> dict[str, Tensor]:
        ids = tokens[None]
        mask, kinds = ops.ones_like(ids), ops.zeros_like(ids)
        words = self.minilm(ids, attention_mask=mask, token_type_ids=kinds)
        mean = words[0].mean(0)
        return {"vector": mean / ops.sqrt((mean * mean).sum())}
