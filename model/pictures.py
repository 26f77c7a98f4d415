"""Making pictures fit to show: upright, resized, without metadata, named by their content."""

import io
import warnings
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from protostudy.errors import UserError
from protostudy.formats.bundle import library_versions

MIN_SIDE, DEFAULT_SIDE, MAX_SIDE = 160, 320, 1600
MAX_MEGAPIXELS = 120
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
SUFFIXES = {suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS}


class PictureStore:
    """Cleaned pictures in a folder. One that is already there is not cleaned again."""

    def __init__(self, folder: Path, side: int = DEFAULT_SIDE) -> None:
        self.files: dict[str, Path] = {}
        """The file for each name that has been given out."""
        self._folder, self.side = folder, side
        self._recipe = repr((side, library_versions("pillow"))).encode()

    def add_file(self, path: Path) -> str:
        try:
            with path.open("rb") as source:
                digest = file_digest(source, lambda: sha256(self._recipe))
        except OSError as error:
            cause = f"The picture cannot be read ({error.strerror})."
            raise UserError(cause, file=path, remedy="Replace it or remove it.") from None
        file = self._folder / digest.hexdigest()
        if not file.exists():
            self._save(_read_upright(path, self.side), file)
        return self._name(file)

    def add_image(self, image: Image.Image) -> str:
        described = repr((image.mode, image.size)).encode()
        file = self._folder / sha256(self._recipe + described + image.tobytes()).hexdigest()
        if not file.exists():
            self._save(image, file)
        return self._name(file)

    def _save(self, image: Image.Image, file: Path) -> None:
        scale = min(max(*image.size, MIN_SIDE), self.side) / max(image.size)
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        resized = image.resize(size, Image.Resampling.LANCZOS)
        resized.info = {}
        self._folder.mkdir(parents=True, exist_ok=True)
        # One format for all, or a file's ending could tell which group it came from.
        resized.save(unfinished := file.with_suffix(".part"), "JPEG", quality=90, subsampling=0)
        unfinished.replace(file)

    def _name(self, file: Path) -> str:
        name = f"{sha256(file.read_bytes()).hexdigest()[:24]}.jpg"
        self.files[name] = file
        return name


def _read_upright(path: Path, side: int) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            image.draft(None, (2 * side, 2 * side))
            return _in_srgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        cause = f"The picture has more than {MAX_MEGAPIXELS} megapixels."
        raise UserError(cause, file=path, remedy="Shrink it.") from None
    except (OSError, SyntaxError, ValueError):
        raise UserError(
            f"The picture is damaged, or its format is none of {', '.join(FORMATS)}.",
            file=path,
            remedy="Replace it or remove it.",
        ) from None


def _in_srgb(image: Image.Image) -> Image.Image:
    """The picture as a browser would show it on white, now that its colour profile must go."""
    if image.mode.startswith(("I", "F")):
        # Converting would clip values of more than eight bits, not scale them.
        values = np.nan_to_num(np.asarray(image, float))
        image = Image.fromarray((values.clip(0) / (values.max() or 1) * 255).astype(np.uint8))
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile:
        # Browsers, too, ignore a profile that is damaged or does not suit the picture.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    return image.convert("RGB")
