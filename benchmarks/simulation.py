"""How long does `fourfold policy simulate` take over stored requests, and in how much memory? Linux only."""

import argparse
import json
import time

from benchmarks import shop
from tests.support.server import Installation

SIMULATE = """
import re, time
from pathlib import Path
from django.core.management import call_command

call_command("policy", "simulate", "candidate.yaml", "--json")
print(time.process_time())
print(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    options = parser.parse_args()
    with Installation() as installation:
        installation.python(f"from benchmarks.seeding import seed; seed(0, {options.requests})")
        candidate = shop.POLICY.replace("version: 1", "version: 2").replace("args.amount > 2000", "args.amount > 20")
        (installation.folder / "candidate.yaml").write_text(candidate)
        start = time.perf_counter()
        *printed, processor, kilobytes = installation.python(SIMULATE).splitlines()
        seconds = time.perf_counter() - start
    report = json.loads("".join(printed))
    assert report["total"] >= options.requests, report
    print(f"{report['total']:,} stored requests through two versions; {report['changed']:,} change tier")
    print(
        f"{seconds:.1f} s with start-up ({float(processor):.1f} s of CPU), and at most {int(kilobytes) / 1024:.0f} MB"
    )


if __name__ == "__main__":
    main()
