"""The one way to open a picture, which refuses one that is damaged or too large to decode."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from protostudy.errors import UserError
from protostudy.helpers.limits import MAX_JPEG_MEGAPIXELS, MAX_MEGAPIXELS

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


@contextmanager
def open_picture(
    path: Path, formats: tuple[str, ...] = FORMATS, content: bytes | None = None
) -> Iterator[Image.Image]:
    """Nothing is decoded until the caller asks. `content` is read in place of the file."""
    source = path if content is None else io.BytesIO(content)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=formats) as image:
            most = MAX_JPEG_MEGAPIXELS if image.format in ("JPEG", "MPO") else MAX_MEGAPIXELS
            if image.width * image.height > most * 10**6:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        cause = (
            f"The picture has more than {MAX_MEGAPIXELS} megapixels, "
            f"or {MAX_JPEG_MEGAPIXELS} for a JPEG."
        )
        raise UserError(cause, file=path, remedy="Shrink it.") from None
    except (OSError, SyntaxError, ValueError):
        cause = f"The picture is damaged, or its format is none of {', '.join(formats)}."
        raise UserError(cause, file=path, remedy="Replace it or remove it.") from None
