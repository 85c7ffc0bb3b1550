"""Email over SMTP."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from approvals.domain.inputs import Outcome
from approvals.operations.connections import REFUSED_SIGN_IN, malformed, no_answer
from approvals.operations.kinds.base import Driver, Job, Values
from approvals.operations.kinds.letters import write
from approvals.operations.outcomes import Effect, Unreachable
from fourfold.base.messages import Message, gettext_noop
from policies.engine.operations.model import Mail

_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_EXAMPLE = "smtp+tls://user:password@host:587"


class Email(Driver):
    @staticmethod
    def show(step: Mail, values: Values) -> str:
        letter = write(step, values)
        headers = [
            ("From", letter.sender),
            ("Reply-To", letter.reply_to),
            ("To", ", ".join(letter.to)),
            ("Cc", ", ".join(letter.cc)),
            ("Subject", letter.subject),
            *(
                ("Attachment", f"{file.filename} ({file.content_type}, {len(file.content)} B, SHA-256 {file.sha256})")
                for file in letter.attachments
            ),
        ]
        return "".join(f"{name}: {value}\n" for name, value in headers if value) + "\n" + letter.body

    def ping(self) -> None:
        with self._session():
            pass

    def perform(self, job: Job) -> Effect:
        [(step, values)] = job.steps
        letter = write(step, values)
        sender = parseaddr(letter.sender)[1]
        message_id = f"<{job.key}@{sender.partition('@')[2]}>"
        content = letter.encode(message_id)
        with self._session() as server:
            try:
                refused = server.sendmail(sender, letter.recipients, content)
            except (smtplib.SMTPRecipientsRefused, smtplib.SMTPSenderRefused, smtplib.SMTPDataError) as error:
                problem = gettext_noop("The mail server refused the message (%(cause)s).")
                return Effect(Outcome.FAILED, Message(problem, {"cause": type(error).__name__}))
            except OSError as error:
                return Effect(Outcome.UNKNOWN, no_answer(error).message, {"message_id": message_id})
        receipt = {
            "message_id": message_id,
            "accepted": [address for address in letter.recipients if address not in refused],
            "refused": [{"address": address, "code": code} for address, (code, _) in refused.items()],
            "attachments": [file.sha256 for file in letter.attachments],
        }
        if refused:
            problem = gettext_noop("The mail server accepted only some of the recipients.")
            return Effect(Outcome.PARTIAL, Message(problem), receipt, receipt)
        return Effect(Outcome.SUCCEEDED, None, receipt, receipt)

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        try:
            url = urlsplit(self.connection.address)
            host, port = url.hostname, url.port or _PORTS[url.scheme]
        except (ValueError, KeyError):
            raise malformed(self.connection, _EXAMPLE) from None
        if not host or url.scheme not in _PORTS or (url.scheme == "smtp" and url.username):
            raise malformed(self.connection, _EXAMPLE)  # A password never travels in the clear.
        timeout = self.operation.timeout
        with ExitStack() as stack:
            try:
                if url.scheme == "smtp+ssl":
                    server: smtplib.SMTP = smtplib.SMTP_SSL(
                        host, port, timeout=timeout, context=ssl.create_default_context()
                    )
                else:
                    server = smtplib.SMTP(host, port, timeout=timeout)
                stack.enter_context(closing(server))
                if url.scheme == "smtp+tls":
                    server.starttls(context=ssl.create_default_context())
                server.ehlo_or_helo_if_needed()
                if url.username:
                    server.login(unquote(url.username), unquote(url.password or ""))
            except smtplib.SMTPAuthenticationError:
                raise Unreachable(REFUSED_SIGN_IN) from None
            except (OSError, UnicodeError) as error:
                raise no_answer(error) from None
            yield server
            with suppress(OSError):  # The message is accepted or refused by now.
                server.putcmd("quit")


DRIVER = Email
