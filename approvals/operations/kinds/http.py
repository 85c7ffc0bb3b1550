"""JSON over HTTP, always under the connection's base address."""

import base64
import json
import os
import re
import ssl
import time
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

import httpx

from approvals.domain.inputs import Outcome
from approvals.operations.connections import malformed, no_answer
from approvals.operations.kinds.base import STATE_MOVED, Driver, Job, Values
from approvals.operations.kinds.http_values import body_of, target_of
from approvals.operations.outcomes import Effect, Reading, Trouble, Unreachable
from approvals.operations.values import MAX_BYTES, plain, too_large
from fourfold.base.messages import Message, gettext_noop
from policies.engine.operations.model import HttpCall

_HEADER_VALUE = re.compile(r"[ -~]{1,4096}")
_STATUS = gettext_noop("The service answered with status %(status)s.")


@dataclass(frozen=True, slots=True)
class _Answer:
    status: int
    etag: str
    body: bytes | None  # None if it was too large.


class _Lost(Unreachable):
    """The request may have been sent, and no answer came."""


class Http(Driver):
    @staticmethod
    def show(step: HttpCall, values: Values) -> str:
        line = f"{step.method} {target_of(step, values)}"
        body = body_of(step, values)
        return line if step.body is None else f"{line}\n\n{json.dumps(body, ensure_ascii=False, indent=2)}"

    def ping(self) -> None:
        status = self._send(HttpCall("HEAD", "/", {}, None, frozenset()), {}, {}, self._deadline()).status
        if status in {401, 502, 503, 504}:
            raise Unreachable(_STATUS, status=status)

    def read(self, values: Values) -> Reading:
        assert isinstance(self.operation.read, HttpCall)
        answer = self._send(self.operation.read, values, {}, self._deadline())
        if answer.status in {404, 410}:
            return Reading({})
        if answer.status != 200:
            raise Unreachable(_STATUS, status=answer.status)
        version = answer.etag if _HEADER_VALUE.fullmatch(answer.etag) else ""
        return Reading(self._parse(answer) or {}, plain(version, self._secrets()))

    def perform(self, job: Job) -> Effect:
        for step, values in job.steps:
            self.show(step, values)  # Refuse a bad value before the first call, not between two.
        deadline, calls, outputs = self._deadline(), [], []
        for number, (step, values) in enumerate(job.steps):
            headers = {"Idempotency-Key": f"{job.key}-{number + 1}" if number else job.key}
            if number == 0 and job.seen.version and self.operation.guard and step.method != "GET":
                headers["If-Match"] = job.seen.version
            effect = self._call(step, values, headers, deadline)
            calls.append({"method": step.method, "path": step.path, **effect.receipt})
            outputs.append(effect.output)
            if effect.outcome is not Outcome.SUCCEEDED:
                break
        stopped_midway = number > 0 and effect.outcome in {Outcome.FAILED, Outcome.NOT_EXECUTED}
        outcome = Outcome.PARTIAL if stopped_midway else effect.outcome
        return Effect(outcome, effect.problem, {"calls": calls}, _merged(outputs))

    def _call(self, step: HttpCall, values: Values, headers: dict[str, str], deadline: float) -> Effect:
        try:
            answer = self._send(step, values, headers, deadline)
        except Unreachable as trouble:
            return Effect(Outcome.UNKNOWN if isinstance(trouble, _Lost) else Outcome.NOT_EXECUTED, trouble.message)
        receipt = {"status": answer.status}
        if answer.status == 412 and "If-Match" in headers:
            return Effect(STATE_MOVED.outcome, STATE_MOVED.problem, receipt)
        outcome = _outcome(answer.status)
        if outcome is not Outcome.SUCCEEDED:
            return Effect(outcome, Message(_STATUS, {"status": answer.status}), receipt)
        try:
            return Effect(outcome, None, receipt, self._parse(answer))
        except Trouble as trouble:
            # A write has happened all the same. A query is nothing without its answer.
            if step.method == "GET" or self.read_only:
                return Effect(Outcome.FAILED, trouble.message, receipt)
            return Effect(outcome, trouble.message if self.operation.returns else None, receipt)

    def _deadline(self) -> float:
        return time.monotonic() + self.operation.timeout

    def _base(self) -> httpx.URL:
        try:
            base = httpx.URL(self.connection.address)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in {"http", "https"} or not base.host or base.query or base.fragment:
            raise malformed(self.connection, "https://host/api")
        return base

    def _credential(self) -> dict[str, str]:
        token, base = self.connection.token, self._base()
        if token and not (_HEADER_VALUE.fullmatch(token) and re.fullmatch(r"[A-Za-z0-9_-]*", self.connection.header)):
            raise Unreachable(gettext_noop("The connection's token, or its header's name, cannot be sent over HTTP."))
        if token:
            return {self.connection.header: token} if self.connection.header else {"Authorization": f"Bearer {token}"}
        if base.userinfo:
            return {"Authorization": "Basic " + base64.b64encode(f"{base.username}:{base.password}".encode()).decode()}
        return {}

    def _secrets(self) -> list[str]:
        base = self._base()
        return [*(value.split()[-1] for value in self._credential().values()), base.password or base.username]

    def _send(self, step: HttpCall, values: Values, headers: dict[str, str], deadline: float) -> _Answer:
        base, left = self._base(), deadline - time.monotonic()
        if left <= 0:
            raise no_answer(TimeoutError())
        url = base.copy_with(userinfo=b"", raw_path=base.raw_path.rstrip(b"/") + target_of(step, values).encode())
        # Asking for no compression is what makes the limit on size a limit on memory.
        fixed = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Fourfold"}
        request = httpx.Request(
            step.method,
            url,
            headers=fixed | headers | self._credential(),
            json=body_of(step, values),
            extensions={"timeout": httpx.Timeout(left).as_dict()},
        )
        # A bare transport follows no redirect, keeps no cookie and, unlike a client, logs no address.
        try:
            with httpx.HTTPTransport(verify=_trust(os.environ.get("SSL_CERT_FILE"))) as transport:
                response = transport.handle_request(request)
                return _Answer(response.status_code, response.headers.get("ETag", ""), _drain(response, deadline))
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise no_answer(error) from None
        except (httpx.HTTPError, TimeoutError) as error:
            raise _Lost(gettext_noop("No whole answer came (%(cause)s)."), cause=type(error).__name__) from None

    def _parse(self, answer: _Answer) -> Any:
        if answer.body is None:
            raise too_large()
        try:
            parsed = json.loads(answer.body, parse_float=Decimal) if answer.body else None
        except (ValueError, ArithmeticError, RecursionError):
            raise Trouble(gettext_noop("The answer is not JSON.")) from None
        return plain(parsed, self._secrets())


@cache
def _trust(file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=file) if file else httpx.create_ssl_context()
    except OSError:
        raise Unreachable(gettext_noop("SSL_CERT_FILE must name a file of certificates.")) from None


def _drain(response: httpx.Response, deadline: float) -> bytes | None:
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > MAX_BYTES:
            return None
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _outcome(status: int) -> Outcome:
    if status == 207:
        return Outcome.PARTIAL
    if 200 <= status < 300:
        return Outcome.SUCCEEDED
    # A form handler redirects with 302 or 303 after doing the work, and a server's error may come after it too.
    return Outcome.UNKNOWN if status in {302, 303} or status >= 500 else Outcome.FAILED


def _merged(outputs: list[Any]) -> Any:
    """The fields of every answer, so that `compensate` can name what an early call created."""
    given = [output for output in outputs if output is not None]
    if given and all(isinstance(output, dict) for output in given):
        return {key: value for output in reversed(given) for key, value in output.items()}
    return given[-1] if given else None


DRIVER = Http
