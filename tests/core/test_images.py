import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from eca.core.images import BadImage, fit_image, is_image
from tests.support.images import picture

FORMS = ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]


@pytest.mark.parametrize("form", FORMS)
def test_each_format_becomes_one_that_every_provider_takes(form):
    fitted = fit_image("a", data := picture(form=form))
    assert is_image(data) and (fitted.width, fitted.height) == (40, 30)
    assert Image.open(io.BytesIO(fitted.data)).get_format_mimetype() == fitted.media_type in ("image/png", "image/jpeg")


@pytest.mark.parametrize("size", [(2400, 1600), (9000, 2), (1, 3000)])
def test_a_large_image_keeps_its_shape_within_the_limits(size):
    fitted = fit_image("a", picture(size, colour=None, compress_level=0))
    assert len(fitted.data) <= 700_000 and 1000 < max(fitted.width, fitted.height) <= 1568
    assert abs(fitted.width / size[0] * size[1] - fitted.height) < 1 or 1 in (fitted.width, fitted.height)


def test_a_photo_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "Somebody"})
    fitted = fit_image("a", picture(form="JPEG", exif=exif, comment="Somebody"))
    assert (fitted.width, fitted.height) == (30, 40) and b"Somebody" not in fitted.data


@given(st.sampled_from(FORMS), st.integers(0, 200), st.binary(max_size=4), st.booleans())
def test_a_damaged_image_is_shown_or_refused(form, at, noise, is_cut):
    data = picture(form=form)
    try:
        assert fit_image("a", data[:at] + noise + (b"" if is_cut else data[at + len(noise) :])).data
    except BadImage as error:
        assert "damaged" in str(error) or "pixels" in str(error)


def test_text_that_starts_like_an_image_is_text():
    assert not any(map(is_image, [b"BMW sales, 2026\n", b"RIFF is a format", b"GIF89a is a version", b""]))


def test_a_16_bit_image_keeps_its_shades():
    Image.new("I;16", (4, 4), 2**15).save(file := io.BytesIO(), "PNG")
    assert Image.open(io.BytesIO(fit_image("a", file.getvalue()).data)).getpixel((0, 0)) == (128, 128, 128)
