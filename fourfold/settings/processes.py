"""How each process of `fourfold serve` runs. A thread may hold one database connection."""

from . import environment

API_THREADS = environment.number("FOURFOLD_API_THREADS", 8, minimum=1)
PAGE_THREADS = environment.number("FOURFOLD_PAGE_THREADS", 4, minimum=1)
WORKER_THREADS = environment.number("FOURFOLD_WORKER_THREADS", 6, minimum=4)
SHUTDOWN_SECONDS = environment.number("FOURFOLD_SHUTDOWN_SECONDS", 60)

# Whose X-Forwarded-Proto and X-Forwarded-For are believed.
TRUSTED_PROXIES = environment.words("FOURFOLD_TRUSTED_PROXIES") or ["127.0.0.1", "::1"]

METRICS_TOKEN = environment.text("FOURFOLD_METRICS_TOKEN")
