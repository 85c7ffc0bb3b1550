"""`--database-only`: for a second run, on another database, leave out the tests that would do the same again."""

from tests.support.server import Installation

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "django_db_setup"}
# The client sees only the HTTP API. These take it through every route and fault, and its other tests add no query.
CLIENT_FILES = {"test_guard.py", "test_faults.py"}


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="only tests that use the database or a real server")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        config.hook.pytest_deselected(items=[item for item in items if not uses_database(item)])
        items[:] = filter(uses_database, items)


def uses_database(item):
    if item.path.parent.name == "client":
        return item.path.name in CLIENT_FILES
    if item.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(item.fixturenames):
        return True
    if any(base.__module__ == "django.test.testcases" for base in getattr(item.cls, "__mro__", ())):
        return True
    fixtures = (each.func for definitions in item._fixtureinfo.name2fixturedefs.values() for each in definitions)
    scopes = [vars(item.module), *(getattr(function, "__globals__", {}) for function in fixtures)]
    return any(type(value) is type and issubclass(value, Installation) for scope in scopes for value in scope.values())
