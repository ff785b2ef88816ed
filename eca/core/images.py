"""Recognising an image, and making it small enough for every provider."""

import io
import re
import warnings
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_IMAGES = 20  # in one request; above that, Anthropic allows only smaller ones
# Anthropic scales down anything larger. With `MAX_IMAGES`, a request stays under Gemini's limit of 20 MB.
_MAX_EDGE, _MAX_PIXELS, _MAX_BYTES = 1568, 1_150_000, 700_000
_SIGNATURE = re.compile(
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a[^\0]*\0|RIFF....WEBP|BM.{4}\0{4}|II\*\0|MM\0\*", re.DOTALL
)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


class BadImage(Exception):
    """The message is a phrase that says why the data cannot be shown as an image."""


class FittedImage(NamedTuple):
    name: str
    data: bytes
    media_type: str
    width: int
    height: int


def is_image(data: bytes) -> bool:
    return bool(_SIGNATURE.match(data))


def fit_image(name: str, data: bytes) -> FittedImage:
    """Convert an image to an upright PNG or JPEG within the limits, without its metadata, which may hold a location."""
    from PIL import Image, ImageOps  # slow to import, and most runs have no image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(io.BytesIO(data), formats=_FORMATS) as opened:
                is_photo = opened.format in ("JPEG", "MPO")
                image = ImageOps.exif_transpose(opened)
                if image.mode.startswith("I;16"):  # `convert` would clip 16-bit values to white
                    image = image.convert("I").point(lambda value: value / 256)
                image = image.convert("RGBA")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise BadImage("it has over 89 million pixels") from None
    except (OSError, ValueError, SyntaxError):
        raise BadImage("it is damaged, or in a format other than PNG, JPEG, GIF, WebP, BMP or TIFF") from None
    scale = min(1, _MAX_EDGE / max(image.size), (_MAX_PIXELS / (image.width * image.height)) ** 0.5)
    size = max(1, int(image.width * scale)), max(1, int(image.height * scale))
    image = image.resize(size, Image.Resampling.LANCZOS)
    # Providers differ in the colour that they put behind a transparent image.
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image)
    if not is_photo and len(png := _encoded(flat, "PNG")) <= _MAX_BYTES:
        return FittedImage(name, png, "image/png", *flat.size)
    jpegs = (_encoded(flat, "JPEG", quality=quality) for quality in (85, 60, 30, 5))
    return FittedImage(name, next(each for each in jpegs if len(each) <= _MAX_BYTES), "image/jpeg", *flat.size)


def _encoded(image: "Image", form: str, **options: int) -> bytes:
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()
