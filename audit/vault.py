"""What is kept outside the database, in the data folder: the signing key and the latest checkpoint.

Whoever can write to the database alone can neither sign a changed trail nor hide that it was once longer.
"""

import json
import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.utils.translation import gettext as _

from audit.models import Checkpoint
from audit.proof.notes import PublicKey, Signer, from_base64, to_base64
from fourfold.base.errors import Refusal
from fourfold.base.files import write_once


@dataclass(frozen=True, slots=True)
class Keyring:
    signer: Signer
    retired: tuple[PublicKey, ...] = ()  # Oldest first. Their private halves are not kept.
    handovers: tuple[str, ...] = ()

    @property
    def public_keys(self) -> list[PublicKey]:
        return [*self.retired, self.signer.public]


def folder() -> Path:
    return Path(settings.DATA_DIR) / "audit"


def keyring() -> Keyring:
    """The keys, made on first use. Once anything has been signed, a missing file is a loss and not a first use."""
    path = folder() / "keys.json"
    signed = not path.exists() and Checkpoint.objects.exists()
    if not signed and not path.exists():
        write_once(path, _encode(Keyring(Signer.generate(f"fourfold-{secrets.token_hex(6)}"))))
    try:
        data = json.loads(path.read_bytes())
        signer = Signer(data["name"], Ed25519PrivateKey.from_private_bytes(from_base64(data["private_key"])))
        return Keyring(signer, tuple(map(PublicKey.parse, data["retired"])), tuple(data["handovers"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        detail = _(
            "The audit key in %(path)s is missing or unreadable. Every Fourfold process needs the same data folder. "
            "Restore the file from a backup, or run: fourfold audit rotate-key --lost"
        )
        raise Refusal("audit_key_missing", detail % {"path": path}) from error


def store_keyring(keys: Keyring) -> None:
    _replace(folder() / "keys.json", _encode(keys))


def checkpoint() -> str | None:
    try:
        return (folder() / "checkpoint").read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return None


def store_checkpoint(note: str) -> None:
    _replace(folder() / "checkpoint", note.encode())


def _encode(keys: Keyring) -> bytes:
    data = {
        "name": keys.signer.name,
        "private_key": to_base64(keys.signer.private.private_bytes_raw()),
        "retired": [str(key) for key in keys.retired],
        "handovers": keys.handovers,
    }
    return json.dumps(data, indent=2).encode()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)  # Or a power cut could bring back a key that has been retired.
    finally:
        os.close(directory)
