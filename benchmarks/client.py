"""What does the client add to an automatic action on loopback, and how long does the hook's whole process take?"""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import fourfold_client
from fourfold_client import Fourfold
from tests.support.cast import Cast
from tests.support.server import Server

WARM_UP = 3


def measure(name, work, times):
    spent = []
    for number in range(WARM_UP + times):
        started = time.perf_counter()
        work(number)
        spent.append((time.perf_counter() - started) * 1000)
    spent = sorted(spent[WARM_UP:])
    print(f"{name}: median {statistics.median(spent):.1f} ms, 95th percentile {spent[int(0.95 * times)]:.1f} ms")


def guarded_calls(server, key, times):
    (server.folder / "writes.yaml").write_text(
        "policy: {id: writes, version: 1, owner: supervisor, default: deny}\n"
        "actions: [{id: note, tier: bounded_autonomous, limits: {per_day: 1000000}}]\n"
    )
    server.run("policy", "load", "writes.yaml")
    writer = server.run("agent", "create", "writer", "--policy", "writes").stdout.strip()
    for name, action, its_key in (("a read", "look", key), ("a write with a daily limit", "note", writer)):
        sent = []
        with Fourfold(server.url, its_key, requester="ana", http={"event_hooks": {"request": [sent.append]}}) as client:
            measure(f"Added to {name}", client.guard(action=action)(lambda number: number), times)
        print(f"  HTTP calls for each: {len(sent) / (WARM_UP + times):g}")


def hook_processes(server, key, times):
    compileall.compile_dir(Path(fourfold_client.__file__).parent, quiet=1)
    settings = {"FOURFOLD_URL": server.url, "FOURFOLD_KEY": key, "FOURFOLD_REQUESTER": "ana"}
    env = {**os.environ, **settings, "XDG_STATE_HOME": str(server.folder)}

    def hook(kind):
        def run(number):
            event = {"hook_event_name": kind, "tool_name": "look", "tool_input": {}, "tool_use_id": f"use-{number}"}
            command = [sys.executable, "-P", "-m", "fourfold_client", "hook"]
            subprocess.run(command, input=json.dumps(event), text=True, env=env, check=True)

        return run

    measure("The hook's process, before a tool", hook("PreToolUse"), times)
    measure("The hook's process, after a tool", hook("PostToolUse"), times)
    bare = [sys.executable, "-c", f"import httpx; httpx.get('{server.url}/healthz')"]
    measure("A bare httpx process, to compare", lambda _: subprocess.run(bare, check=True), times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=500, help="guarded calls of each kind")
    parser.add_argument("--hooks", type=int, default=30, help="hook processes of each kind")
    options = parser.parse_args()
    with Server(env={"FOURFOLD_RATE_PER_MINUTE": "0"}) as server:
        key = Cast(server).key
        guarded_calls(server, key, options.calls)
        hook_processes(server, key, options.hooks)


if __name__ == "__main__":
    main()
