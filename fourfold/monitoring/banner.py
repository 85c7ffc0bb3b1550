from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from fourfold.monitoring import heartbeats


def background_silent(request: HttpRequest) -> dict[str, object]:
    """Context processor. Lazy, so that only an administrator's whole page pays for the query."""

    def is_silent() -> bool:
        return hasattr(request, "user") and request.user.is_staff and bool(heartbeats.silent())

    return {"background_silent": SimpleLazyObject(is_silent)}
