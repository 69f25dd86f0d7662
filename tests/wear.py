"""What a scanner or a phone does to a sheet of paper. Each function takes a `random.Random`."""

import cv2
import numpy as np
from PIL import Image, ImageFilter


def scanned(sheet, rng, skew=None):
    """In colour, a little askew, soft and grainy, on paper that is not quite white."""
    skew = rng.uniform(-0.8, 0.8) if skew is None else skew
    turned = sheet.convert("RGB").rotate(skew, Image.Resampling.BICUBIC, expand=abs(skew) > 1, fillcolor="white")
    soft = np.asarray(turned.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 0.9))), np.float32)
    paper = np.array([rng.uniform(0.88, 0.92), rng.uniform(0.87, 0.91), rng.uniform(0.83, 0.9)], np.float32)
    return _grainy(20 + soft * paper, 4, rng)


def photographed(sheet, rng):
    """On a dark table, tilted by 2 to 12 degrees and seen from aside, unevenly lit, and partly in a hard shadow."""
    width, height = sheet.size
    size = (round(1.2 * width + 0.2 * height), round(1.2 * height + 0.2 * width))
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    nudged = corners + np.float32([[rng.uniform(-0.04, 0.04) * side for side in sheet.size] for _ in corners])
    tilt = cv2.getRotationMatrix2D((width / 2, height / 2), rng.choice((-1, 1)) * rng.uniform(2, 12), 1)
    placed = cv2.transform(nudged[None], tilt)[0] + (np.float32(size) - np.float32(sheet.size)) / 2
    view = cv2.getPerspectiveTransform(corners, placed)
    scene = cv2.warpPerspective(np.asarray(sheet.convert("RGB")), view, size, borderValue=(88, 62, 40))

    down, across = np.ogrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    light = 0.78 + rng.uniform(-0.1, 0.1) * across + rng.uniform(-0.1, 0.1) * down
    angle = rng.uniform(0, 2 * np.pi)
    beyond = np.cos(angle) * across + np.sin(angle) * down + 0.04 * np.sin(9 * across) - rng.uniform(-0.1, 0.3)
    light = light * (1 - rng.uniform(0.45, 0.62) * np.clip(beyond * size[0] / 12, 0, 1))
    soft = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.6, 1.2)).astype(np.float32)
    return _grainy((25 + soft * np.float32([0.95, 0.92, 0.85])) * light[..., None].astype(np.float32), 4, rng)


def _grainy(pixels, grain, rng):
    noise = np.random.default_rng(rng.getrandbits(32)).standard_normal((*pixels.shape[:2], 1), np.float32)
    return Image.fromarray(np.clip(pixels + grain * noise, 0, 255).astype(np.uint8))
