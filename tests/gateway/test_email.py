import datetime
import hashlib
import ipaddress
import ssl

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given

from approvals.domain.inputs import Outcome
from fourfold.base.errors import Refusal
from tests.gateway import servers
from tests.gateway.direct import action_of, any_text, run, with_shared_server

SEND = {
    "kind": "email",
    "connection": "mail",
    "params": {name: f"args.{name}" for name in ("to", "subject", "body", "files")},
    "run": {
        "from": "Support <help@example.com>",
        "to": "{to}",
        "subject": "{subject}",
        "body": "{body}",
        "attachments": "{files}",
    },
}
USUAL = {"to": "ana@example.com", "subject": "Your invoice", "body": "Hello", "files": []}
HEADERS = {"From", "To", "Subject", "Date", "Message-ID", "MIME-Version", "Content-Type"}


def send(**args):
    return run(action_of(SEND), **USUAL | args)


def test_an_attachment_arrives_byte_for_byte_and_its_hash_is_in_the_receipt(mailbox):
    effect = send(files=[{"filename": "fatura nº 1.pdf", "content_type": "application/pdf", "base64": "AP8K"}])
    [(_, message)] = mailbox.received
    [file] = message.iter_attachments()
    assert (file.get_filename(), file.get_content()) == ("fatura nº 1.pdf", b"\x00\xff\n")
    assert effect.receipt["attachments"] == [hashlib.sha256(b"\x00\xff\n").hexdigest()]
    assert message["Message-ID"] == "<key-1@example.com>"


@pytest.mark.parametrize(
    "args",
    [
        {"to": "ana@example.com, eve@example.com"},
        {"to": "ana@example.com\n"},
        {"to": "eve%example.org@example.com"},
        {"to": "Ana <eve@example.com>"},
        {"to": []},
        {"subject": "Hi\r\nBcc: eve@example.com"},
        {"files": [{"filename": "a.txt", "path": "report.txt"}]},
        {"files": [{"filename": "a.txt", "base64": "not base64"}]},
    ],
    ids=str,
)
def test_a_value_that_is_more_than_a_value_is_refused_at_proposal(mailbox, args):
    with pytest.raises(Refusal) as refusal:
        send(**args)
    assert (refusal.value.code, mailbox.received) == ("invalid_arguments", [])


def test_a_server_that_accepts_some_recipients_gives_a_partial_result(mailbox):
    effect = send(to=["ana@example.com", "nobody@example.com"])
    assert (effect.outcome, effect.receipt["accepted"]) == (Outcome.PARTIAL, ["ana@example.com"])
    assert effect.receipt["refused"] == [{"address": "nobody@example.com", "code": 550}]


@pytest.mark.parametrize(("to", "outcome"), [("nobody", Outcome.FAILED), ("hangup", Outcome.UNKNOWN)])
def test_only_a_refusal_is_a_certain_failure(mailbox, to, outcome):
    assert send(to=f"{to}@example.com").outcome is outcome


def test_a_password_is_sent_only_over_tls_to_a_trusted_server(tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem, encoding = tmp_path / "server.pem", serialization.Encoding.PEM
    secret = key.private_bytes(encoding, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    pem.write_bytes(certificate.public_bytes(encoding) + secret)
    context, passwords = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(pem)

    def sign_in(server, session, envelope, mechanism, given):
        passwords.append(given.password)
        return AuthResult(success=True)

    with servers.mailbox(tls_context=context, authenticator=sign_in) as box:
        for scheme in ("smtp", "smtp+tls"):
            monkeypatch.setenv("FOURFOLD_CONNECTION_MAIL", f"{scheme}://me:p%40ss@127.0.0.1:{box.port}")
            assert (send().outcome, passwords) == (Outcome.NOT_EXECUTED, [])
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert (send().outcome, passwords) == (Outcome.SUCCEEDED, [b"p@ss"])


@pytest.mark.parametrize("place", ["to", "subject", "body", "filename", "text", "content_type"])
def test_any_text_arrives_as_it_is_or_is_refused(mailbox, place):
    action = action_of(SEND)

    @with_shared_server
    @given(any_text)
    def check(text):
        mailbox.received.clear()
        given = {"to": f"{text}@example.com", "content_type": f"application/{text}"}.get(place, text)
        file = {"filename": "a.txt", "text": "a", "content_type": "text/plain"}
        args = USUAL | {"files": [file]}
        (file if place in file else args)[place] = given
        try:
            assert run(action, **args).outcome is Outcome.SUCCEEDED
        except Refusal:
            assert not mailbox.received
            assert place not in {"body", "text"} or "\0" in text
            return
        [(recipients, message)] = mailbox.received
        body, attached = message.iter_parts()
        assert recipients == [args["to"]] == [address.addr_spec for address in message["To"].addresses]
        assert set(message) <= HEADERS
        assert (message.get("Subject", ""), body.get_content()) == (args["subject"], args["body"])
        assert (attached.get_filename(), attached.get_content_type()) == (file["filename"], file["content_type"])
        assert attached.get_payload(decode=True).decode() == file["text"]

    check()
