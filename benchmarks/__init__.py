"""Run one as `python -m benchmarks.NAME`. With DATABASE_URL and REDIS_URL, it uses PostgreSQL and Redis."""
