import base64
import io
import json
import random
import re

from PIL import Image


def picture(size=(40, 30), form="PNG", colour="red", **options):
    """An image file's bytes. With no colour it is noise, which does not compress."""
    noise = None if colour else random.Random(0).randbytes(3 * size[0] * size[1])
    image = Image.frombytes("RGB", size, noise) if noise else Image.new("RGB", size, colour)
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def images_in(request):
    """The images in a request of any protocol."""
    found = re.findall(r'(?:base64,|"data": ")([\w+/=]+)', json.dumps(request))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]
