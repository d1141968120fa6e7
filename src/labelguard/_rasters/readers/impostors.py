"""Says what a file is when it is not what its name claims."""

from labelguard._base.secrets import masked
from labelguard._storage.stand_ins import stand_in

_UNSUPPORTED = {
    b"%PDF": "PDF",
    b"%!PS": "PostScript",
    b"8BPS": "Photoshop",
    b"gimp xcf": "GIMP",
    b"\x76\x2f\x31\x01": "OpenEXR",
    b"\x89HDF": "HDF5",
    b"\xff\x0a": "JPEG XL",
    b"qoif": "QOI",
    b"\x80\x02": "pickle",
    b"\x80\x03": "pickle",
    b"\x80\x04": "pickle",
    b"\x80\x05": "pickle",
}


def explain(head: bytes) -> str:
    """Return why no reader accepts a file that starts with `head`, as a sentence without its subject."""
    if not head:
        return "is empty (0 bytes)"
    if reason := stand_in(head):
        return reason
    if b"\x89PNG\r\n\x1a\n".startswith(head):
        return f"is truncated: it has only {len(head)} bytes"
    if b"PNG" in head[:8] or head[12:16] == b"IHDR":
        return "has a damaged PNG signature, as after a transfer in text mode or a line-ending conversion"
    if head[4:8] == b"ftyp":
        return "is a HEIF picture or a video, which is not supported: convert it to PNG or JPEG"
    for signature, name in _UNSUPPORTED.items():
        if head.startswith(signature):
            return f"is a {name} file, which is not supported here"
    if head.isascii():
        text = " ".join(head.decode().split())
        if text and text.isprintable():
            return f"is text, not a picture: it starts with `{masked(text)[:40]}`"
    return f"is in no known picture format: it starts with the bytes {head[:8].hex(' ')}"
