"""Turning an uploaded picture into a small logo that holds nothing but its pixels."""

import io
from typing import IO

from PIL import Image, ImageChops, ImageFilter, ImageOps

from dpsurvey.errors import InvalidInput

MAX_UPLOAD_BYTES = 8 << 20
MAX_PIXELS = 16_000_000
MAX_STORED_BYTES = 30_000
MIMETYPE = "image/webp"
# SVG is left out because it can hold scripts and links.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_LARGEST = (576, 192)  # enough for a sharp picture on a phone
_LIGHT, _DARK, _MARGIN = "#ffffff", "#1c2326", 12
_TOO_MANY_PIXELS = f"the limit is {MAX_PIXELS // 10**6} million pixels; save a smaller picture"


def _decoded(raw: bytes) -> Image.Image:
    try:
        with Image.open(io.BytesIO(raw), formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened)
            if picture.mode == "I;16":  # Converting 16-bit grey would clip it to white.
                picture = picture.point(lambda value: value / 257)
            return picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise InvalidInput.at("logo", _TOO_MANY_PIXELS) from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidInput.at("logo", "must be a whole PNG, JPEG, WebP or GIF picture") from None


def _on_backing(picture: Image.Image) -> Image.Image:
    """Put a transparent picture on a backing, so that it shows on light and dark pages alike.

    The backing is white, unless more of the picture's outline would vanish on white than on dark.
    """
    picture = ImageOps.expand(picture, _MARGIN, (0, 0, 0, 0))
    alpha = picture.getchannel("A")
    outline = ImageChops.subtract(alpha, alpha.filter(ImageFilter.MinFilter(5)))
    by_lightness = picture.convert("L").histogram(outline.point(lambda a: 255 * (a > 64)))
    colour = _DARK if sum(by_lightness[200:]) > sum(by_lightness[:80]) else _LIGHT
    return Image.alpha_composite(Image.new("RGBA", picture.size, colour), picture)


def _encoded(picture: Image.Image, **settings: int) -> bytes:
    # A picture that is made from bare pixels has no place, time, author or colour profile.
    bare, file = (
        Image.frombytes("RGB", picture.size, picture.convert("RGB").tobytes()),
        io.BytesIO(),
    )
    bare.save(file, "WEBP", **settings)
    return file.getvalue()


def from_upload(file: IO[bytes]) -> bytes:
    """Return the picture, or its first frame, as a WebP file of at most `MAX_STORED_BYTES`."""
    raw = file.read(MAX_UPLOAD_BYTES + 1)
    if len(raw) > MAX_UPLOAD_BYTES:
        raise InvalidInput.at("logo", f"the limit is {MAX_UPLOAD_BYTES >> 20} MiB")
    picture = _decoded(raw)
    if not (visible := picture.getbbox()):
        raise InvalidInput.at("logo", "this picture is wholly transparent")
    is_transparent = picture.getchannel("A").getextrema() != (255, 255)
    picture = picture.crop(visible)
    picture.thumbnail(_LARGEST, Image.Resampling.LANCZOS)
    if is_transparent:
        picture = _on_backing(picture)
    logo = _encoded(picture, lossless=True)
    while len(logo) > MAX_STORED_BYTES:
        logo = _encoded(picture, quality=85)
        picture = ImageOps.scale(picture, 0.8)
    return logo
