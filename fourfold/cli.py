"""The `fourfold` command. It only dispatches to Django's management commands."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "fourfold.settings")
    execute_from_command_line(["fourfold", *sys.argv[1:]])
