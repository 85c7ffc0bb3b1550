"""What a backup says of itself."""

import json
import zlib
from dataclasses import asdict, dataclass
from typing import Self
from zipfile import BadZipFile, ZipFile

from fourfold.base.errors import Refusal

FORMAT = "fourfold-backup/1"

SECRET_KEY = "secret-key"
AUDIT_KEYS = "audit/keys.json"
CHECKPOINT = "audit/checkpoint"


@dataclass(frozen=True, slots=True)
class Manifest:
    taken_at: str
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    rows: dict[str, int]
    audit_key: str | None

    def write(self, archive: ZipFile) -> None:
        archive.writestr("manifest.json", json.dumps({"format": FORMAT, **asdict(self)}))

    @classmethod
    def read(cls, archive: ZipFile) -> Self:
        """Also reads every member to its end, so that damage shows before a restore has touched anything."""
        try:
            fields = json.loads(archive.read("manifest.json"))
            if fields.pop("format") != FORMAT:
                raise ValueError
            manifest = cls(**fields | {"migrations": [(app, name) for app, name in fields["migrations"]]})
            for table, expected in manifest.rows.items():
                with archive.open(f"tables/{table}.jsonl") as rows:
                    if sum(1 for _ in rows) != expected:
                        raise BadZipFile
            for name in archive.namelist():
                if name.startswith("files/"):
                    archive.read(name)
        except (BadZipFile, EOFError, zlib.error):
            raise Refusal("damaged_backup", f"{archive.filename} is damaged. Nothing was changed.") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise not_a_backup(archive.filename) from None
        return manifest


def not_a_backup(name: object) -> Refusal:
    return Refusal("not_a_backup", f"{name} is not a whole backup that this Fourfold can read. Nothing was changed.")
