"""What the scripted agent keeps between starts: the shop's sample records, and how far each routine has got."""

import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Shop:
    def __init__(self, folder: Path) -> None:
        self._database = sqlite3.connect(folder / "sample-shop.sqlite3", isolation_level=None)
        self._database.executescript("""
            CREATE TABLE IF NOT EXISTS records (id text PRIMARY KEY, fields text);
            CREATE TABLE IF NOT EXISTS rounds (routine text PRIMARY KEY, number integer, due real);
        """)

    def read(self, record_id: str, first: Mapping[str, Any] | None) -> Any:
        """A record, which is stored as `first` if it is new."""
        if first is None:
            return None
        self._database.execute("INSERT OR IGNORE INTO records VALUES (?, ?)", (record_id, json.dumps(first)))
        return json.loads(self._database.execute("SELECT fields FROM records WHERE id = ?", (record_id,)).fetchone()[0])

    def write(self, record_id: str, fields: Mapping[str, Any]) -> None:
        change = "UPDATE records SET fields = json_patch(fields, ?) WHERE id = ?"
        self._database.execute(change, (json.dumps(fields), record_id))

    def next_round(self, routine: str) -> tuple[int, float] | None:
        found = self._database.execute("SELECT number, due FROM rounds WHERE routine = ?", (routine,)).fetchone()
        return (found[0], found[1]) if found else None

    def plan_round(self, routine: str, number: int, due: float) -> None:
        self._database.execute("REPLACE INTO rounds VALUES (?, ?, ?)", (routine, number, due))
