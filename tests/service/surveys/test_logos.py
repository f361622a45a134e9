import io

import numpy as np
import pytest
from PIL import Image

from dpsurvey.errors import InvalidInput
from dpsurvey.service.surveys import logos
from tests.support.pictures import lettering, saved


def stored(raw):
    return logos.from_upload(io.BytesIO(raw))


def shown(raw):
    return Image.open(io.BytesIO(stored(raw)))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "P"), ("PNG", "1"), ("JPEG", "RGB"), ("JPEG", "CMYK"), ("WEBP", "RGB"), ("GIF", "L")],
)
def test_each_kind_of_picture_keeps_its_shape_and_its_ink(kind, mode):
    logo = shown(saved(lettering(paper="white").convert("RGB").convert(mode), kind))
    darkest, lightest = logo.convert("L").getextrema()
    assert (logo.format, logo.size) == ("WEBP", (576, 192))
    assert darkest < 30 and lightest > 225


def test_sixteen_bit_grey_stays_grey():
    grey = Image.fromarray(np.full((20, 20), 100 * 257, np.uint16))
    assert shown(saved(grey)).getpixel((5, 5)) == (100, 100, 100)


def test_a_photograph_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "secret author"})
    notes = {"exif": exif, "comment": "secret note", "xmp": b"secret", "icc_profile": b"secret"}
    raw = saved(Image.new("RGB", (60, 20), "red"), "JPEG", **notes) + b"secret tail"
    assert b"secret" not in stored(raw)
    assert shown(raw).size == (20, 60)
    assert not shown(raw).info.keys() & notes.keys()


@pytest.mark.parametrize("ink", ["black", "white", "navy", "#ffee88"])
def test_a_transparent_logo_gets_a_backing_on_which_it_shows(ink):
    logo = shown(saved(lettering(ink)))
    darkest, lightest = logo.convert("L").getextrema()
    assert logo.mode == "RGB"
    assert lightest - darkest > 180


def test_even_noise_is_stored_within_the_limit():
    noise = np.random.default_rng(0).integers(0, 256, (192, 576, 3), np.uint8)
    assert len(stored(saved(Image.fromarray(noise)))) <= 30_000


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "PNG, JPEG, WebP or GIF"),
        (lambda: saved(lettering(), "TIFF"), "PNG, JPEG, WebP or GIF"),
        (lambda: saved(lettering())[:900], "whole"),
        (lambda: b"", "whole"),
        (lambda: saved(Image.new("1", (4001, 4000))), "16 million pixels"),
        (lambda: bytes(2**23 + 1), "8 MiB"),
        (lambda: saved(Image.new("RGBA", (9, 9))), "wholly transparent"),
    ],
)
def test_anything_else_is_refused_with_its_reason(raw, message):
    with pytest.raises(InvalidInput, match=message):
        stored(raw())
