"""What is kept of a tool's result or error. Building a receipt never fails, since by then the tool has run."""

import hashlib
import json
from typing import Any

from fourfold_client._errors import InvalidCall
from fourfold_client._records import Json
from fourfold_client._values import encode

MAX_BYTES = 16_384


def of_result(result: Any, read: bool) -> Json | None:
    if result is None:
        return None
    try:
        shown = encode(result, "result", depth=4)
    except InvalidCall:
        return {"result_type": type(result).__name__}
    text = json.dumps(shown, sort_keys=True).encode()
    # What a read returned is somebody's data, and no proof of an effect: keep it out of the trail.
    if read or len(text) > MAX_BYTES:
        return {"result_sha256": hashlib.sha256(text).hexdigest(), "result_bytes": len(text)}
    return {"result": shown}


def of_error(error: BaseException) -> Json:
    message = str(error)[:2000].encode(errors="replace").decode().replace("\0", "?")
    return {"error": type(error).__name__, "message": message}
