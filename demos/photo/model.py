from sylvite import Tensor, float32, nn, ops

from .resnet import ResNet18

SIZE, CROP = 224, 0.95
MEAN, DEVIATION = Tensor([0.485, 0.456, 0.406]), Tensor([0.229, 0.224, 0.225])


def sampler(length: int, step: float) -> Tensor:
    """Weights for SIZE samples, `step` pixels apart, from an axis's middle."""
    samples = (ops.arange(SIZE, dtype=float32) - (SIZE - 1) / 2) * step
    pixels = ops.arange(length, dtype=float32) - (length - 1) / 2
    distances = ops.abs(pixels - samples[:, None])
    weights = ops.relu(1 - distances / max(step, 1.0))
    return weights / weights.sum(1)[:, None]


def resize(pixels: Tensor) -> Tensor:
    height, width, _ = pixels.shape
    step = CROP * min(height, width) / SIZE
    rows = ops.einsum("yh,hwc->ywc", sampler(height, step), pixels.astype(float32))
    return ops.einsum("xw,ywc->yxc", sampler(width, step), rows)


class Classifier(nn.Cell):
    """From a canvas's RGBA bytes, of any size, to the five likeliest classes."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.resnet = ResNet18().load_weights(weights)

    def construct(self, pixels: Tensor) -> dict[str, Tensor]:
        image = (resize(pixels)[:, :, :3] / 255 - MEAN) / DEVIATION
        logits = self.resnet(image.transpose(2, 0, 1)[None])
        chances, classes = ops.topk(ops.softmax(logits[0]), 5)
        return {"chances": chances, "classes": classes}
