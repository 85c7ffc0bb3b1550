"""`--database-only`: for a second run, on another database, leave out the tests that would do the same again.

It keeps the tests that use the database without a browser, and those marked `each_database`.
"""

DATABASE_FIXTURES = {"db", "transactional_db", "django_db_setup"}


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="only tests whose result depends on the database")


def pytest_configure(config):
    config.addinivalue_line("markers", "each_database: starts processes, and has more to prove on another database")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        config.hook.pytest_deselected(items=[item for item in items if not depends_on_database(item)])
        items[:] = filter(depends_on_database, items)


def pytest_ignore_collect(collection_path, config):
    """The client sees only the HTTP API, and its frameworks are slow to import."""
    return (config.getoption("--database-only") and collection_path.match("tests/client")) or None


def depends_on_database(item):
    if item.get_closest_marker("each_database"):
        return True
    if "new_page" in item.fixturenames:
        return False
    if item.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(item.fixturenames):
        return True
    return any(base.__module__ == "django.test.testcases" for base in getattr(item.cls, "__mro__", ()))
