"""A lost database or a full disk is an outage, not a bug: the answer is 503, and trying again may work."""

import errno
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from fourfold.base.errors import Refusal
from fourfold.serving.bridge import problem

RETRY_AFTER = {"Retry-After": "5"}


def is_outage(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, OperationalError | InterfaceError)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which also hears of what middleware raised."""
    if not is_outage(sys.exception()):
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        answer = problem(Refusal("unavailable", "Fourfold cannot reach its storage. Try again.", status=503))
        return HttpResponse(answer.body, "application/problem+json", status=503, headers=RETRY_AFTER)
    # With no request: context processors would ask the database who is signed in.
    return HttpResponse(render_to_string("503.html"), status=503, headers=RETRY_AFTER)
