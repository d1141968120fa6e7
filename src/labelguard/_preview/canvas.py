"""The size of the page's pictures, and their encoding as data URIs."""

import base64
import io

from PIL import Image

from labelguard._model.results import Picture

SIDE = 480
MARK = (255, 30, 30)


def frame_for(height: int, width: int) -> tuple[int, int]:
    """Return the height and width of a picture of these proportions whose longer side is SIDE."""
    scale = SIDE / max(height, width)
    return max(1, round(height * scale)), max(1, round(width * scale))


def fitted(image: Image.Image, method: Image.Resampling = Image.Resampling.NEAREST) -> Image.Image:
    """Return the image scaled so that its longer side is SIDE."""
    height, width = frame_for(image.height, image.width)
    return image.resize((width, height), method)


def data_uri(image: Image.Image, file_type: str, **options: object) -> str:
    buffer = io.BytesIO()
    image.save(buffer, file_type, **options)
    return f"data:image/{file_type.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def picture(caption: str, image: Image.Image, file_type: str = "PNG") -> Picture:
    """Return the image encoded as a data URI, with its caption."""
    if file_type == "JPEG":
        # JPEG's usual chroma subsampling blurs thin colored outlines and their captions.
        return Picture(caption, data_uri(image, file_type, quality=88, subsampling=0))
    return Picture(caption, data_uri(image, file_type))
