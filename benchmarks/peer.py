"""Primary Path, the closest peer, run from a virtual environment of its own on the same PostgreSQL."""

import secrets
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from benchmarks import shop
from benchmarks.load import Connection, bearer
from tests.support.server import Installation, eventually, free_port

_APP = """
from app.config import get_settings
from app.main import create_app

application = create_app(get_settings())
"""


class Peer:
    name = "Primary Path"

    def __init__(self) -> None:
        self.ports: list[int] = []
        self.service_token, self.admin_token = secrets.token_hex(32), secrets.token_hex(32)

    async def propose(self, connection: Connection) -> str:
        ours = shop.refund(secrets.token_hex(6))
        call = {"run_id": ours["run_id"], "call_id": ours["idempotency_key"]}
        body = {**call, "tool": ours["action"], "agent": "shop-agent", "arguments": ours["arguments"]}
        await connection.call("POST", "/api/approvals", bearer(self.service_token), body)
        return f"/api/approvals/{call['run_id']}:{call['call_id']}"

    async def cycle(self, connection: Connection) -> None:
        path, agent = await self.propose(connection), bearer(self.service_token)
        decision = {"approved": True, "reviewer": shop.REVIEWER}
        await connection.call("POST", f"{path}/decision", bearer(self.admin_token), decision)
        approval = await connection.call("GET", path, agent)
        await connection.call("POST", f"{path}/redeem", agent, {"nonce": approval["grant"]["nonce"]})


def python_build(environment: Path) -> str:
    return subprocess.check_output([environment / "bin/python", "-c", "import sys; print(sys.version)"], text=True)[:-1]


@contextmanager
def running(environment: Path, workers: int) -> Iterator[Peer]:
    peer = Peer()
    with Installation(empty=True) as place, ExitStack() as processes:
        (place.folder / "peer.py").write_text(_APP)
        settings = {
            "DATABASE_URL": place.env["DATABASE_URL"].replace("postgres://", "postgresql://", 1),
            "SERVICE_TOKEN": peer.service_token,
            "ADMIN_TOKEN": peer.admin_token,
            "SIGNING_KEY_PATH": str(place.folder / "signing.pem"),
            "RATE_LIMIT_PER_MINUTE": "0",
            "AGENT_WRITE_RATE_PER_MINUTE": "0",
            "LOG_LEVEL": "warning",  # Fourfold logs no line for each call either.
        }
        options = {"cwd": place.folder, "env": {f"PRIMARYPATH_{name}": value for name, value in settings.items()}}
        for _ in range(workers):  # One after the other, so that the first migrates alone.
            peer.ports.append(port := free_port())
            processes.enter_context(_served(environment, port, options))
        yield peer


@contextmanager
def _served(environment: Path, port: int, options: dict[str, Any]) -> Iterator[None]:
    serve = ["peer:application", "--port", str(port), "--no-access-log"]
    command = [str(environment.absolute() / "bin/python"), "-m", "uvicorn", *serve, "--log-level", "warning"]
    with subprocess.Popen(command, **options) as process:

        def answers() -> bool:
            if process.poll() is not None:
                raise RuntimeError("The peer did not start.")
            with suppress(httpx.TransportError):
                return bool(httpx.get(f"http://127.0.0.1:{port}/healthz"))
            return False

        try:
            eventually(answers)
            yield
        finally:
            process.terminate()
