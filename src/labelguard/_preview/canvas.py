"""The size of the page's pictures, and their encoding as data URIs."""

import base64
import io

from PIL import Image, ImageDraw

from labelguard._model.results import Picture

Frame = tuple[int, int]
"""The height and width of a picture."""

SIDE = 480
MARK = (255, 30, 30)
RING_RADIUS = 14
_BLANK = (225, 225, 225)


def frame_for(height: int, width: int, side: int = SIDE) -> Frame:
    """Return the height and width of a picture of these proportions with this longer side."""
    scale = side / max(height, width)
    return max(1, round(height * scale)), max(1, round(width * scale))


def flattened(image: Image.Image | None, frame: Frame, *layers: Image.Image) -> Image.Image:
    """Return one picture of an image, or of a blank one, under these transparent layers."""
    result = image.convert("RGB").resize(frame[::-1]) if image else Image.new("RGB", frame[::-1], _BLANK)
    for layer in layers:
        rgba = layer.convert("RGBA")
        result.paste(rgba, mask=rgba)
    return result


def draw_ring(image: Image.Image, x: float, y: float, color: int | str) -> None:
    """Draw a ring around something that is too small to be seen."""
    corners = (x - RING_RADIUS, y - RING_RADIUS, x + RING_RADIUS, y + RING_RADIUS)
    ImageDraw.Draw(image).ellipse(corners, outline=color, width=3)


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
