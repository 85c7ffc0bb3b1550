"""Many agents wait at once. What does that cost the web process, and how soon does a decision wake its agent?

The agents wait on one web process and the decisions go to another. Linux only: memory is read from /proc.
"""

import argparse
import asyncio
import json
import random
import re
import resource
import statistics
import time
from pathlib import Path

from tests.support.cast import Cast
from tests.support.server import Server


async def call(stream, key, method, path, body=b""):
    """Plain sockets: with thousands of connections, an HTTP library would be what is measured."""
    reader, writer = stream
    head = f"{method} /api/v1{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    writer.write(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
    headers = await reader.readuntil(b"\r\n\r\n")
    content = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
    assert headers.startswith(b"HTTP/1.1 2"), content
    return json.loads(content)


async def propose(port, key, count):
    stream = await asyncio.open_connection("127.0.0.1", port)
    bodies = ({"action": "refund", "arguments": {"order": n}, "requester": "ana"} for n in range(count))
    requests = [await call(stream, key, "POST", "/requests", json.dumps(body).encode()) for body in bodies]
    stream[1].close()
    return requests


async def wait(port, key, request, asleep):
    """When the agent learnt of the approval."""
    stream = await asyncio.open_connection("127.0.0.1", port)
    path = f"/requests/{request['id']}/wait"
    try:
        status = (await call(stream, key, "GET", f"{path}?timeout=0.01"))["status"]
        asleep.append(request)
        while status == "waiting_approval":
            status = (await call(stream, key, "GET", f"{path}?timeout=30"))["status"]
    finally:
        stream[1].close()
    assert status == "approved", status
    return time.perf_counter()


async def measure(server, other, cast, options):
    requests = await propose(server.port, cast.key, options.waiters)
    asleep = []
    waits = {request["id"]: asyncio.create_task(wait(server.port, cast.key, request, asleep)) for request in requests}
    while len(asleep) < len(requests):
        for task in waits.values():
            if task.done():
                task.result()
        await asyncio.sleep(0.2)

    cast.reviewer.base_url = f"{other.url}/api/v1"
    await asyncio.to_thread(cast.approve, requests.pop())  # The other process has served nothing yet.
    chosen = random.Random(1).sample(requests, min(options.decisions, len(requests)))
    delays = []
    for request in chosen:
        sent = time.perf_counter()
        await asyncio.to_thread(cast.approve, request)
        delays.append((await waits[request["id"]] - sent) * 1000)
        await asyncio.sleep(random.uniform(0, 2 * options.seconds / len(chosen)))

    status = Path(f"/proc/{server.pids()['web-1']}/status").read_text()
    peak, threads = (int(re.search(rf"{name}:\s+(\d+)", status)[1]) for name in ("VmHWM", "Threads"))
    print(f"{options.waiters} agents waiting, on {'PostgreSQL' if server.env.get('DATABASE_URL') else 'SQLite'}")
    print(f"web process: {peak / 1024:.0f} MiB at its peak, {threads} threads")
    if server.env.get("DATABASE_URL"):
        [(connections,)] = server.sql("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()")
        print(f"database connections of all processes: {connections}")
    median, p99 = statistics.median(delays), statistics.quantiles(delays, n=100, method="inclusive")[98]
    print(f"from sending each of {len(delays)} decisions until its agent knew:")
    print(f"  median {median:.0f} ms, 99th percentile {p99:.0f} ms, most {max(delays):.0f} ms")
    for task in waits.values():
        task.cancel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiters", type=int, default=5000)
    parser.add_argument("--decisions", type=int, default=300)
    parser.add_argument(
        "--seconds", type=float, default=45, help="pauses between decisions; over 30, waits time out too"
    )
    options = parser.parse_args()
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, options.waiters + 1000), hard))
    with Server(env={"FOURFOLD_MAX_OPEN_PER_AGENT": "0", "FOURFOLD_RATE_PER_MINUTE": "0"}) as server:
        cast = Cast(server)
        with server.beside("--only", "web") as other:
            asyncio.run(measure(server, other, cast, options))


if __name__ == "__main__":
    main()
