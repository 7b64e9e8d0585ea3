"""scikit-image's sample pictures, as the inputs of image models."""

import numpy as np
from skimage import data, transform

TESTED = {
    "chelsea": data.chelsea,
    "coffee": data.coffee,
    "rocket": data.rocket,
    "motorcycle_left": lambda: data.stereo_motorcycle()[0],
    "camera": data.camera,
}
# Those that come in the wheel, but for the tested ones.
OTHERS = ["astronaut", "brick", "clock", "coins", "grass", "gravel", "hubble_deep_field", "immunohistochemistry"]
OTHERS += ["moon", "page", "retina", "colorwheel"]


def planes(picture, height, width):
    """The middle of the picture, as three planes from 0 to 1."""
    rgb = np.dstack([picture] * 3) if picture.ndim == 2 else picture[..., :3]
    scale = min(rgb.shape[0] / height, rgb.shape[1] / width)
    rows, columns = round(height * scale), round(width * scale)
    top, left = (rgb.shape[0] - rows) // 2, (rgb.shape[1] - columns) // 2
    return transform.resize(rgb[top : top + rows, left : left + columns], (height, width)).transpose(2, 0, 1)


def for_imagenet(picture):
    mean, deviation = np.reshape([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], (2, 3, 1, 1))
    return ((planes(picture, 224, 224) - mean) / deviation).astype(np.float32)


def for_ultraface(picture):
    return ((planes(picture, 240, 320) * 255 - 127) / 128).astype(np.float32)


def calibration(prepare):
    """Each of the other pictures whole, and two of its corners."""
    pictures = [getattr(data, name)() for name in OTHERS]
    parts = [(p, p[: len(p) * 2 // 3, : p.shape[1] * 2 // 3], p[len(p) // 3 :, p.shape[1] // 3 :]) for p in pictures]
    return np.stack([prepare(part) for each in parts for part in each])
