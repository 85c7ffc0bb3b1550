"""A proxy between a client and the real server, which records each call and can lose or replace any of them."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.server import eventually


@dataclass
class Trip:
    route: str
    body: dict
    answer: dict | None = None


class Wire:
    """`fault(trip)` gives None, "before" or "after" (cut the connection then), or (status, headers, body) to answer."""

    def __init__(self, upstream):
        self.trips = []
        self.fault = lambda trip: None
        self._upstream = httpx.Client(base_url=upstream, timeout=120, verify=False)
        wire = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(OSError, httpx.TransportError, RuntimeError):
                    wire._relay(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _relay(self, http):
        content = http.rfile.read(int(http.headers.get("Content-Length", 0)))
        trip = Trip(http.path.partition("?")[0].rpartition("/")[2], json.loads(content or "{}"))
        self.trips.append(trip)
        fault = self.fault(trip)
        if fault == "before":
            return
        if isinstance(fault, tuple):
            status, headers, body = fault
        else:
            sent = {name: http.headers[name] for name in ("Authorization", "Content-Type") if name in http.headers}
            answer = self._upstream.request(http.command, http.path, content=content, headers=sent)
            status, headers, body, trip.answer = answer.status_code, {}, answer.content, answer.json()
        if fault != "after":
            http.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                http.send_header(name, value)
            http.end_headers()
            http.wfile.write(body)

    def once(self, route, fault):
        pending = [fault]
        self.fault = lambda trip: pending.pop() if pending and trip.route == route else None

    def routes(self):
        return [trip.route for trip in self.trips]

    def proposals(self):
        """The trip that made each request."""
        first = {}
        for trip in list(self.trips):
            if trip.route == "requests" and trip.answer and "id" in trip.answer:
                first.setdefault(trip.answer["id"], trip)
        return list(first.values())

    def proposal(self, number=0):
        """Waits for it."""
        return eventually(lambda: self.proposals()[number:], what="a proposal")[0]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._upstream.close()
