"""The `fourfold` command. It dispatches to Django's management commands, and imports Django only to run one."""

import gc
import io
import os
import sys
from importlib import import_module

from fourfold.command_list import help_text


def main() -> None:
    arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # An accented letter must not crash in an ASCII locale.
    if arguments in ([], ["-h"], ["--help"]):
        print(help_text())
    elif arguments == ["--version"]:
        print(import_module("importlib.metadata").version("fourfold"))
    elif arguments[0] == "verify":
        # Auditors run this on their own machines, so it must work without the server's settings.
        sys.exit(import_module("audit.proof.command").main(arguments[1:]))
    else:
        try:
            run_django_command(arguments)
        except KeyboardInterrupt:
            sys.exit(130)


def run_django_command(arguments: list[str]) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "fourfold.settings")
    if arguments[0] == "demo":
        isolate_demo()
    try:
        set_up_django()
        if arguments[0] in ("migrate", "runserver"):  # Django's own commands do not create the data folder.
            import_module("plumbing.storage").create()
        execute_from_command_line(["fourfold", *arguments])
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")


def set_up_django() -> None:
    """Imported objects live as long as the process, so the garbage collector is told to skip them."""
    import django

    from plumbing import ast_lock

    ast_lock.install()
    gc.disable()
    try:
        django.setup()
    finally:
        gc.freeze()
        gc.enable()


def isolate_demo() -> None:
    """Sample people and mail must not reach a real installation, even from a shell that is set up for one."""
    from plumbing.files import default_data_dir  # It imports Django.

    dropped = ["DATABASE_URL", "REDIS_URL", "FOURFOLD_EMAIL_URL"]
    folder = os.environ.get("FOURFOLD_DATA_DIR", "").strip()
    if not folder:
        dropped += [name for name in os.environ if name.startswith("FOURFOLD_") and "_LOG_" not in name]
    for name in dropped:
        os.environ.pop(name, None)
    os.environ["FOURFOLD_DATA_DIR"] = folder or str(default_data_dir("fourfold-demo"))
    os.environ.setdefault("FOURFOLD_LOG_LEVEL", "warning")
    os.environ.setdefault("FOURFOLD_LOG_FORMAT", "text")
