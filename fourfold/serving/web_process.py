"""A web process. Workers do not import this module, and so hold no views in memory."""

import resource
import socket
from contextlib import suppress

import uvicorn
from django.conf import settings
from django.urls import get_resolver

from fourfold.asgi import application, watcher
from fourfold.serving.protocol import LimitedProtocol
from fourfold.serving.web import BACKLOG

get_resolver().url_patterns  # noqa: B018  Import the views now, so that the first caller does not wait for them.


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        watcher.dismiss()  # Otherwise each waiting agent could delay the stop by a minute.
        await super().shutdown(sockets)


def run(listener: socket.socket) -> None:
    # Each waiting agent holds a socket, and the usual soft limit is 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    # Connections inherit this. Without it the kernel takes megabytes at once, and a slow reader shows no progress.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 64 * 2**10)
    config = uvicorn.Config(
        application,
        interface="asgi3",
        http=LimitedProtocol,
        lifespan="off",
        ws="none",
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        timeout_keep_alive=75,  # Longer than a proxy's, so that it never reuses a connection as we close it.
    )
    _Server(config).run([listener])
