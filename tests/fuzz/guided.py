"""Fuzz one parser under coverage: `python -m tests.fuzz.guided TARGET [SECONDS]`. It needs `pip install atheris`."""

import os
import sys
import tempfile
from pathlib import Path

import atheris
import django


def main(name="", seconds="30"):
    folder = Path(tempfile.mkdtemp(prefix="fourfold-fuzz-"))  # Left behind, as it holds any input that fails.
    os.environ.update(DJANGO_SETTINGS_MODULE="fourfold.settings", FOURFOLD_DATA_DIR=str(folder / "data"))
    with atheris.instrument_imports(include=["approvals", "audit", "inspection", "policies"]):
        django.setup()
        from tests.fuzz.targets import SEEDS, TOKENS

    targets = {target.__name__: target for target in SEEDS}
    if name not in targets:
        sys.exit(f"Name one of: {', '.join(targets)}")
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[targets[name]]):
        (corpus / f"seed-{number}").write_bytes(seed)
    spelt = ("".join(f"\\x{byte:02x}" for byte in token[:60]) for token in TOKENS)
    (folder / "tokens").write_text("".join(f'"{token}"\n' for token in spelt))
    options = [f"-max_total_time={seconds}", "-timeout=20", f"-dict={folder}/tokens", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], targets[name])
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
