"""Draw a moth from six traits. The right half is drawn, and the left mirrors it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.interpolate import PchipInterpolator, splev, splprep
from scipy.ndimage import gaussian_filter

Array = NDArray[np.float64]
Points = list[tuple[float, float]]

SIDE = 672  # drawn large and reduced, which smooths the edges
Y, X = (np.mgrid[:SIDE, : SIDE // 2] + 0.5) / (SIDE / 2)  # the body lies along x = 0
Y -= 1
PAPER, CREAM, INK = np.array([(246.0, 243, 235), (250, 238, 210), (48, 34, 30)])
HUES = np.array([(190, 92, 48), (204, 146, 66), (146, 148, 84), (104, 138, 140), (122, 112, 152)])


class Traits(NamedTuple):
    """Each runs from 0 to 1."""

    hue: float  # rust, ochre, olive, slate, mauve
    eye: float  # the size of the hindwing's eyespot
    band: float  # the width of the dark band
    tip: float  # a round or a hooked forewing
    tail: float  # a round or a tailed hindwing
    dots: float  # the size of the pale dots along the margin


def curve(points: Points) -> Array:
    spline, _ = splprep(np.array([*points, points[0]]).T, s=0, per=True)
    return np.array(splev(np.linspace(0, 1, 240), spline)).T


def mask(*strokes: Array, width: int = 0) -> Array:
    """Fill the outlines or, given a width, draw them as lines."""
    image = Image.new("L", (SIDE // 2, SIDE))
    draw = ImageDraw.Draw(image)
    for stroke in strokes:
        pixels = ((stroke + np.array([0, 1])) * SIDE / 2).ravel().tolist()
        if width:
            draw.line(pixels, 255, width, "curve")
        else:
            draw.polygon(pixels, 255)
    return np.asarray(image) / 255


def paint(canvas: Array, colour: Array, where: Array) -> None:
    canvas += np.clip(where, 0, 1)[..., None] * (colour - canvas)


def within(distance: Array, limit: float, blur: float = 0.008) -> Array:
    return np.clip((limit - np.abs(distance)) / blur + 0.5, 0, 1)


def wing(
    canvas: Array, outline: Points, colour: Array, traits: Traits, spot: tuple[float, float, float]
) -> None:
    """The outline starts at the root, and its points 2 to 6 are the outer margin."""
    dx, dy = X - outline[0][0] + 0.05, Y - outline[0][1]
    mx, my = (np.array(outline[2:7]) - outline[0] + (0.05, 0)).T
    angles, angle = np.arctan2(my, mx), np.arctan2(dy, dx)
    margin = PchipInterpolator(angles, np.hypot(mx, my))(np.clip(angle, angles[0], angles[-1]))
    out = np.hypot(dx, dy) / margin  # 0 at the root, 1 at the margin
    vein = (angle - angles[0]) / (angles[-1] - angles[0]) * 7
    wavy = out + 0.022 * np.abs(np.sin(np.pi * vein))
    dark, half = 0.42 * colour + 0.3 * INK, 0.012 + 0.085 * traits.band

    layer = np.ones_like(canvas) * colour
    paint(layer, CREAM, 0.42 * within(out - 0.45, 0.16, 0.3))
    paint(layer, dark, 0.7 * within(out, 0.16, 0.3))
    paint(layer, dark, 0.6 * within(wavy - 0.32, 0.008))
    paint(layer, CREAM, 0.85 * within(wavy - 0.69, half + 0.02))
    paint(layer, dark, 0.95 * within(wavy - 0.68, half))
    paint(layer, dark, 0.65 * within(out - 1.05, 0.17, 0.16))
    paint(layer, INK, 0.2 * within(np.sin(np.pi * vein) * out, 0.04, 0.05))
    dot = np.hypot((vein % 1 - 0.5) * (angles[-1] - angles[0]) / 7, out - 0.895) * margin
    paint(layer, CREAM, within(dot, 0.036 * traits.dots - 0.006) * within(vein - 3.5, 3.5))
    x, y, radius = spot
    for share, ring in ((1, INK), (0.84, CREAM), (0.62, HUES[1]), (0.48, INK), (0.14, CREAM)):
        paint(layer, ring, within(np.hypot(X - x, Y - y), share * radius, 0.005))

    edge = curve(outline)
    paint(layer, dark, mask(edge, width=5))
    paint(canvas, INK, 0.3 * gaussian_filter(np.roll(mask(edge), 5, axis=0), 5))
    paint(canvas, layer, mask(edge))


def body(canvas: Array, colour: Array, rng: np.random.Generator) -> None:
    fur = 0.55 * colour + 0.3 * INK
    t = np.linspace(0, 1, 15)
    shaft = np.column_stack([0.02 + 0.1 * t + 0.12 * t**2, -0.33 - 0.36 * t + 0.08 * t**2])
    barbs = 0.036 * np.sin(np.pi * t) ** 0.6
    combs = [
        np.array([p + b * np.array([-0.6, -0.9]), p, p + b * np.array([1.1, 0.2])])
        for p, b in zip(shaft, barbs, strict=True)
    ]
    paint(canvas, fur, np.maximum(mask(shaft, width=4), 0.8 * mask(*combs, width=2)))
    hair = gaussian_filter(rng.normal(size=X.shape), (4, 0.8))
    for y, width, height in ((0.13, 0.072, 0.3), (-0.3, 0.055, 0.05), (-0.14, 0.095, 0.15)):
        inside = within(np.hypot(X / width, (Y - y) / height) + 0.35 * hair, 1, 0.12)
        paint(canvas, fur, inside)
        paint(canvas, CREAM, inside * (0.4 * within(X, width / 2, width) + 0.5 * hair))
        paint(canvas, INK, 0.4 * inside * (y > 0) * within(np.sin((Y + 4 * X**2) * 46), 0.3, 0.3))
    paint(canvas, INK, within(np.hypot(X - 0.042, Y + 0.318), 0.016))


def draw(traits: Traits, rng: np.random.Generator, tilt: float = 0) -> Image.Image:
    colour = np.array([np.interp(traits.hue, np.linspace(0, 1, 5), hue) for hue in HUES.T])
    tip, tail = traits.tip, traits.tail
    hind = [(0.03, -0.08), (0.35, -0.08), (0.62, 0.06), (0.66, 0.27), (0.54 - 0.04 * tail, 0.46)]
    hind += [(0.36 + 0.05 * tail, 0.54 + 0.2 * tail), (0.2 + 0.03 * tail, 0.49), (0.08, 0.25)]
    fore = [(0.03, -0.19), (0.4, -0.46), (0.76 + 0.1 * tip, -0.55 - 0.03 * tip)]
    fore += [(0.87 + 0.04 * tip, -0.45 - 0.05 * tip), (0.85 - 0.07 * tip, -0.27)]
    fore += [(0.77 - 0.03 * tip, -0.08), (0.64, 0.05), (0.3, 0.02), (0.07, -0.05)]

    canvas = np.ones((*X.shape, 3)) * PAPER
    wing(canvas, hind, 0.8 * colour + 0.2 * CREAM, traits, (0.34, 0.24, 0.025 + 0.11 * traits.eye))
    wing(canvas, fore, colour, traits, (0.41, -0.26, 0.025 + 0.04 * traits.eye))
    scales = gaussian_filter(rng.normal(size=X.shape), 1.5) * (canvas[..., 0] < 235)
    canvas *= 1 + 0.16 * scales[..., None]
    body(canvas, colour, rng)
    whole = np.hstack([canvas[:, ::-1], canvas]).clip(0, 255).astype(np.uint8)
    paper = tuple(int(value) for value in PAPER)
    return Image.fromarray(whole).rotate(tilt, Image.Resampling.BILINEAR, fillcolor=paper)
