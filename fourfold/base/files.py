"""Files in the data folder: private, and never seen half written."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def default_data_dir(name: str = "fourfold") -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / name


def write_once(path: Path, content: bytes) -> None:
    """Create `path`, readable by its owner alone. If it exists, or another process gets there first, leave it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


def generated_secret(path: Path) -> str:
    if not path.exists():
        write_once(path, secrets.token_urlsafe(48).encode())
    return path.read_text(encoding="utf-8").strip()
