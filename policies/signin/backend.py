"""The one authentication backend."""

from typing import Any

from django.contrib.auth.backends import ModelBackend


class Backend(ModelBackend):
    def user_can_authenticate(self, user: Any) -> bool:
        """Django asks on every request too, so a session ends the moment that this turns false."""
        return bool(user.can_sign_in)
