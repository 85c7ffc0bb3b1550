"""Before Python 3.11.8, `ast.parse` can raise SystemError when two threads call it (CPython's gh-106905).

pydantic calls it as the SCIM models are built, and the standard library as it writes a traceback.
"""

import ast
import sys
import threading
from typing import Any

_parse, _lock = ast.parse, threading.RLock()


def install() -> None:
    if sys.version_info < (3, 11, 8):
        ast.parse = _parse_in_turn


def _parse_in_turn(*arguments: Any, **options: Any) -> Any:
    with _lock:
        return _parse(*arguments, **options)
