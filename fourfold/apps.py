from importlib import import_module

from django.apps import AppConfig


class FourfoldConfig(AppConfig):
    name = "fourfold"

    def ready(self) -> None:
        # Not in the package's __init__, which the pure packages import too.
        import_module("fourfold.celery")
