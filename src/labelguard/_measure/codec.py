"""Jobs and facts as MessagePack, for helpers, clusters and the cache."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from labelguard._base.blob import Blob

encode = partial(msgspec.msgpack.encode, enc_hook=Blob.__bytes__)


def decoder(kind: Any) -> Callable[[bytes], Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=lambda _, content: Blob(content)).decode
