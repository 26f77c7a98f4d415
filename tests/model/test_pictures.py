import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from model.data.pictures import PictureStore
from protostudy.errors import UserError


@pytest.fixture
def clean(tmp_path):
    def clean(image, name="picture.png", **options):
        image.save(tmp_path / name, **options)
        store = PictureStore(tmp_path / "store")
        return store.files[store.add_file(tmp_path / name)]

    return clean


def test_a_photograph_is_upright_small_and_bare(clean):
    photo = Image.new("RGB", (1600, 800), "blue")
    photo.paste("red", (0, 0, 800, 800))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret"
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    file = clean(photo, "a.jpg", exif=exif, comment="secret", xmp=b"secret", icc_profile=srgb)
    with Image.open(file) as cleaned:
        assert cleaned.size == (160, 320)
        assert cleaned.getpixel((80, 20)) == pytest.approx((255, 0, 0), abs=5)
        assert all(key.startswith("jfif") for key in cleaned.info)
    assert b"secret" not in file.read_bytes()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_once(clean, tmp_path, name, orientation):
    photo = Image.new("RGB", (320, 160), "blue")
    photo.paste("red", (0, 0, 160, 80))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    with Image.open(clean(photo, name, exif=exif)) as cleaned, Image.open(tmp_path / name) as saved:
        expected = ImageOps.exif_transpose(saved)
        assert np.abs(np.asarray(cleaned, int) - expected).mean() < 3


def test_a_tag_of_the_wrong_type_does_not_stop_the_turn(clean):
    orientation = struct.pack("<HHII", ExifTags.Base.Orientation, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", ExifTags.Base.XResolution, 2, 3, b"72")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + orientation + resolution_as_text + bytes(4)
    with Image.open(clean(Image.new("RGB", (320, 160)), "a.jpg", exif=exif)) as cleaned:
        assert cleaned.size == (160, 320)


def test_the_name_follows_the_pixels_alone(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("comment", "rose")
    Image.new("RGB", (9, 9), "red").save(tmp_path / "rose.png", pnginfo=text)
    Image.new("RGB", (9, 9), "red").save(tmp_path / "tulip.bmp")
    Image.new("RGB", (9, 9), "blue").save(tmp_path / "other.png")
    store = PictureStore(tmp_path / "store")
    rose, tulip, other = (
        store.add_file(tmp_path / f) for f in ("rose.png", "tulip.bmp", "other.png")
    )
    assert rose == tulip != other


@pytest.mark.parametrize(
    ("image", "name", "colour"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "a.png", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "a.png", (127, 127, 127)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "a.jpg", (0, 255, 255)),
        (Image.new("RGB", (8, 8), "red").convert("P"), "a.gif", (255, 0, 0)),
        (Image.new("1", (8, 8), 1), "a.tiff", (255, 255, 255)),
        (Image.fromarray(np.full((8, 8), 6554, np.uint16)), "a.png", (25, 25, 25)),
        (Image.fromarray(np.full((8, 8), 6554, ">u2")), "a.tiff", (25, 25, 25)),
        (Image.fromarray(np.full((8, 8), 0.1, np.float32)), "a.tiff", (25, 25, 25)),
    ],
)
def test_every_mode_keeps_its_look(clean, image, name, colour):
    with Image.open(clean(image, name)) as cleaned:
        assert cleaned.size == (160, 160)
        assert cleaned.getpixel((20, 20)) == pytest.approx(colour, abs=3)


def test_values_with_no_known_white_are_refused(clean):
    with pytest.raises(UserError, match=r"a\.tiff: Its values run from 900 to 900"):
        clean(Image.new("F", (8, 8), 900), "a.tiff")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied_before_it_goes(clean, mode):
    red = Image.new("RGB", (8, 8), "red").convert(mode)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    for profile, colour in ((swapped, (0, 0, 255)), (b"damaged", (255, 0, 0))):
        with Image.open(clean(red, icc_profile=profile)) as cleaned:
            assert cleaned.getpixel((4, 4)) == pytest.approx(colour, abs=5)


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png", "cut.webp", "cut.gif", "cut.avif"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_broken_picture_is_named(tmp_path, name, kept):
    file = tmp_path / name
    Image.fromarray(np.random.default_rng(0).integers(255, size=(64, 64), dtype="u1")).save(file)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(UserError, match=f"{name}: The picture is damaged"):
        PictureStore(tmp_path / "store").add_file(file)


def test_a_huge_picture_is_refused(clean):
    with pytest.raises(UserError, match="more than 50 megapixels, or 120 for a JPEG"):
        clean(Image.new("1", (11_000, 11_000)))
