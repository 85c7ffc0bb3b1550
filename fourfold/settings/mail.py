"""Outgoing mail. Without FOURFOLD_EMAIL_URL, none is sent anywhere."""

from email.utils import parseaddr
from urllib.parse import SplitResult, unquote, urlsplit

from . import environment
from .web import BASE_URL

_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}


def _server(url: str) -> SplitResult:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname or parts.port == 0:
        raise ValueError
    return parts


def _sender(text: str) -> str:
    if not all(parseaddr(text)[1].partition("@")) or not text.isprintable():
        raise ValueError
    return text


_url = environment.parsed(
    "FOURFOLD_EMAIL_URL", _server, urlsplit(""), "like smtp+tls://USER:PASSWORD@HOST:587 (or smtp://, or smtp+ssl://)"
)

MAIL_ENABLED = bool(_url.hostname)
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if MAIL_ENABLED else 'dummy'}.EmailBackend"
EMAIL_HOST = _url.hostname or ""
EMAIL_PORT = _url.port or _PORTS.get(_url.scheme, 25)
EMAIL_HOST_USER = unquote(_url.username or "")
EMAIL_HOST_PASSWORD = unquote(_url.password or "")
EMAIL_USE_TLS = _url.scheme == "smtp+tls"
EMAIL_USE_SSL = _url.scheme == "smtp+ssl"
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = environment.parsed(
    "FOURFOLD_EMAIL_FROM", _sender, f"Fourfold <fourfold@{urlsplit(BASE_URL).hostname}>", "like approvals@example.com"
)
