"""Four made-up species of moth, and two classifiers of their pixels."""

import shutil

import numpy as np
from matplotlib import colormaps, font_manager
from moth_drawing import Array, Traits, draw
from PIL import Image, ImageDraw, ImageFont
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from tables import SETS, Row, write

SPECIES = {
    "Emberwing": Traits(hue=0.25, eye=0.65, band=0.3, tip=0.7, tail=0.25, dots=0.3),
    "Fernmantle": Traits(hue=0.42, eye=0.3, band=0.7, tip=0.65, tail=0.3, dots=0.65),
    "Reedglider": Traits(hue=0.45, eye=0.35, band=0.3, tip=0.3, tail=0.7, dots=0.35),
    "Duskveil": Traits(hue=0.62, eye=0.65, band=0.6, tip=0.3, tail=0.55, dots=0.7),
}
SPREAD = 0.21  # of each trait within a species: wide enough that the species overlap
TRAINING, HELD_OUT = 12, 60  # pictures of each species
# Items of each species, by whether the first and the second model are right.
WANTED = {(True, True): 3, (False, False): 2, (True, False): 1, (False, True): 1}
GRID, PATCH = 32, 4  # the models see GRID × GRID pixels, and occlusion hides PATCH × PATCH
FOLDER = SETS / "moths" / "stimuli"


def sample(count: int, rng: np.random.Generator) -> tuple[list[Image.Image], list[str]]:
    labels = [str(name) for name in rng.permutation(list(SPECIES) * count)]
    traits = [Traits(*rng.normal(SPECIES[name], SPREAD).clip(0, 1)) for name in labels]
    return [reduced(draw(each, rng, rng.normal(0, 2)), 224) for each in traits], labels


def reduced(picture: Image.Image, side: int) -> Image.Image:
    return picture.resize((side, side), Image.Resampling.LANCZOS)


def pixels(pictures: list[Image.Image]) -> Array:
    return np.array([np.asarray(reduced(picture, GRID)).ravel() for picture in pictures]) / 255


def save(picture: Image.Image, name: str, quality: int = 80) -> str:
    picture.save(FOLDER / "pictures" / f"{name}.jpg", quality=quality, optimize=True)
    return f"pictures/{name}.jpg"


def heatmap(picture: Image.Image, model: LogisticRegression, average: Array) -> Image.Image:
    """How far the predicted label's score falls as each patch becomes the average picture's."""
    seen = pixels([picture])
    scores = model.decision_function(seen)[0]
    label = scores.argmax()
    heat = np.zeros((GRID, GRID))
    for top, left in np.ndindex(GRID - PATCH + 1, GRID - PATCH + 1):
        patch = np.zeros((GRID, GRID, 3), dtype=bool)
        patch[top : top + PATCH, left : left + PATCH] = True
        hidden = np.where(patch.ravel(), average, seen)
        heat[patch[..., 0]] += scores[label] - model.decision_function(hidden)[0, label]
    small = Image.fromarray((heat / heat.max()).astype(np.float32))
    smooth = np.asarray(small.resize(picture.size, Image.Resampling.BICUBIC)).clip(0, 1)
    colours = Image.fromarray(colormaps["viridis"](smooth, bytes=True)[..., :3])
    return Image.blend(picture.convert("L").convert("RGB"), colours, 0.62)


def field_guide(rng: np.random.Generator) -> None:
    side = 300
    font = ImageFont.truetype(font_manager.findfont("DejaVu Serif"), 22)
    guide = Image.new("RGB", (2 * side, 2 * side))
    for place, (name, traits) in enumerate(SPECIES.items()):
        plate = reduced(draw(traits, rng), side)
        ImageDraw.Draw(plate).text((side / 2, side - 14), name, "#30221e", font, anchor="ms")
        guide.paste(plate, (place % 2 * side, place // 2 * side))
    (FOLDER.parent / "pages").mkdir(exist_ok=True)
    guide.quantize(200, Image.Quantize.MAXCOVERAGE, kmeans=3).save(
        FOLDER.parent / "pages" / "species.png", optimize=True
    )


def make() -> None:
    rng = np.random.default_rng(0)
    shutil.rmtree(FOLDER / "pictures", ignore_errors=True)
    (FOLDER / "pictures").mkdir(parents=True)
    field_guide(rng)
    known, labels = sample(TRAINING, rng)
    files = [save(reduced(picture, 176), f"known{n:02}") for n, picture in enumerate(known, 1)]
    train = pixels(known)
    first = KNeighborsClassifier(5, weights="distance").fit(train, labels)
    second = LogisticRegression(C=0.5, max_iter=1000).fit(train, labels)

    items: list[Row] = []
    rows: list[Row] = []
    wanted = {name: dict(WANTED) for name in SPECIES}
    for picture, truth in zip(*sample(HELD_OUT, rng), strict=True):
        seen = pixels([picture])
        one, two = first.predict(seen)[0], second.predict(seen)[0]
        if not wanted[truth][one == truth, two == truth]:
            continue
        wanted[truth][one == truth, two == truth] -= 1
        item = f"moth{len(items) + 1:02}"
        items.append(
            {
                "id": item,
                "image": save(picture, item, 85),
                "truth": truth,
                "prediction": one,
                "confidence": round(first.predict_proba(seen).max(), 2),
                "prediction:second": two,
                "confidence:second": round(second.predict_proba(seen).max(), 2),
            }
        )
        nearest = np.linalg.norm(train - seen, axis=1).argsort()
        for name in SPECIES:
            members = [n for n in nearest if labels[n] == name]
            methods: dict[str, tuple[list[int], Row]] = {
                "neighbours": (members if name == one else [], {"label": name}),
                "prototypes": (members, {"candidate": name}),
                "random_members": (rng.permutation(members).tolist(), {"candidate": name}),
            }
            rows += [
                {"item": item, "method": method, "kind": "examples", "image": files[n]} | more
                for method, (chosen, more) in methods.items()
                for n in chosen[:3]
            ]
        rows.append(
            {
                "item": item,
                "method": "heatmap",
                "kind": "picture",
                "image": save(heatmap(picture, second, train.mean(axis=0)), f"{item}-heat"),
                "note": "The brighter and yellower an area, the more it spoke for the answer.",
            }
        )
    write("moths", items, rows)
