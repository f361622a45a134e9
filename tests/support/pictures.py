"""Pictures to upload as logos."""

import io

from PIL import Image, ImageDraw


def saved(picture, kind="PNG", **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def lettering(ink="black", paper=(0, 0, 0, 0)):
    picture = Image.new("RGBA", (900, 300), paper)
    ImageDraw.Draw(picture).text((40, 60), "Ombuds", fill=ink, font_size=170)
    return picture


def upload(picture=None):
    """A value for a form's file field."""
    return io.BytesIO(picture or saved(lettering())), "logo.png"
