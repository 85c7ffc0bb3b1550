import select

from django.db import NotSupportedError
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def check_database_version_supported(self) -> None:
        """In another encoding all would seem well until the first text that it cannot hold."""
        super().check_database_version_supported()
        encoding = self.connection.info.parameter_status("server_encoding")
        if encoding != "UTF8":
            raise NotSupportedError(f"Its encoding is {encoding}. Make one with: createdb -E UTF8 -T template0 NAME")

    def is_usable(self) -> bool:
        """Django asks before each request. A server that hangs up says so, so a silent connection is a live one.

        If the server vanishes without a word, TCP keepalives end the connection.
        """
        if self.connection is None or self.connection.closed:
            return False
        if self.errors_occurred:
            return super().is_usable()
        poll = select.poll()
        poll.register(self.connection.fileno(), select.POLLIN)
        return not poll.poll(0) or super().is_usable()
