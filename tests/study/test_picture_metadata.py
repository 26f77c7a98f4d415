"""No picture is published with its metadata, and each looks as it did."""

import io
import re
import zipfile
from base64 import b64decode, b64encode
from hashlib import sha256

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, PngImagePlugin

from protostudy.helpers.picture_metadata import without_metadata
from study.definition.snapshot import take_snapshot
from study.storage.connection import open_database
from study.storage.tables import Image as StoredImage
from study.storage.tables import db
from tests.studies import Person, make_study
from tests.support import command

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")


def saved(kind, mode="RGB", frames=1, **options):
    exif, text, file = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "secret"
    text.add_text("Author", "secret")
    text.add_itxt("XML:com.adobe.xmp", "secret")
    text.add(b"prVt", b"secret", after_idat=True)
    noise = np.random.default_rng(0).integers(255, size=(frames, 24, 40, 4), dtype="u1")
    first, *others = (Image.fromarray(frame).convert(mode) for frame in noise)
    options |= {"save_all": True, "append_images": others} if others else {}
    first.save(file, kind, exif=exif, pnginfo=text, xmp=b"secret", comment=b"secret", **options)
    return file.getvalue() + b"secret"


PICTURES = {
    "plain.jpg": saved("JPEG", icc_profile=SWAPPED),
    "progressive.jpg": saved("JPEG", progressive=True, restart_marker_blocks=1),
    "cmyk.jpg": saved("JPEG", "CMYK"),
    "stereo.jpg": saved("MPO", frames=2),
    "clear.png": saved("PNG", "RGBA", icc_profile=SWAPPED),
    "palette.png": saved("PNG", "P"),
    "moving.png": saved("PNG", "RGBA", 3, duration=[9000, 200, 300], loop=2),
    "moving.gif": saved("GIF", "P", 3, duration=[9000, 200, 300], loop=2, transparency=0),
}


def look(content):
    with Image.open(io.BytesIO(content)) as picture:
        frames = [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture)
        return [
            (
                np.asarray(ImageOps.exif_transpose(frame).convert("RGBA")).tolist(),
                [frame.info.get(key) for key in ("duration", "loop", "icc_profile")],
            )
            for frame in frames
        ]


@pytest.mark.parametrize("name", PICTURES)
def test_only_the_look_is_kept(name):
    bare = without_metadata(PICTURES[name])
    assert b"secret" not in bare
    assert look(bare) == look(PICTURES[name])
    assert without_metadata(bare) == bare


@pytest.mark.parametrize("name", PICTURES)
def test_a_damaged_picture_raises_nothing(name):
    whole = PICTURES[name]
    for at in range(400):
        without_metadata(whole[:at])
        without_metadata(whole[:at] + bytes([at * 7 % 256]) + whole[at + 1 :])


def test_a_browser_draws_the_same(any_browser):
    page = any_browser.new_context().new_page()
    draw = """async (content) => {
      const picture = Object.assign(new Image(), { src: `data:image/png;base64,${content}` });
      await picture.decode();
      const canvas = document.createElement("canvas");
      canvas.getContext("2d").drawImage(picture, 0, 0);
      return canvas.toDataURL();
    }"""
    for name, whole in PICTURES.items():
        pair = (b64encode(content).decode() for content in (whole, without_metadata(whole)))
        assert len({page.evaluate(draw, content) for content in pair}) == 1, name


def test_a_stored_picture_keeps_its_name_and_is_published_bare(client, tmp_path):
    folder = make_study(opened=False)
    for name, content in PICTURES.items():
        (folder.pages / name).write_bytes(content)
    (folder.pages / "consent.md").write_text(" ".join(f"![]({name})" for name in PICTURES))
    command("open", "spam")
    Person(client).consent().finish()
    command("export", "spam", "--out", tmp_path / "export")
    command("archive", "spam", "--out", tmp_path / "all.zip")
    command("ethics", "spam")
    embedded = re.findall(r'base64,([^"]+)', (folder.path / "ethics.html").read_text("utf-8"))

    for (name, content), in_ethics in zip(PICTURES.items(), map(b64decode, embedded), strict=True):
        stored = take_snapshot(folder).pictures[name]
        # As every release has stored it.
        assert stored[:24] == sha256(content).hexdigest()[:24]
        with open_database():
            assert db.session.get(StoredImage, stored).content == content
        assert {
            client.get(f"/s/spam/images/{stored}").content,
            (tmp_path / "export/pages" / name).read_bytes(),
            zipfile.Path(tmp_path / "all.zip", f"pages/{name}").read_bytes(),
        } == {without_metadata(content)}
        assert b"secret" not in in_ethics
        for (pixels, about), (own, said) in zip(look(in_ethics), look(content), strict=True):
            assert (np.shape(pixels), about) == (np.shape(own), said)
    assert client.get("/s/spam/images/none.png").status_code == 404
