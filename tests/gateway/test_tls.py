"""A secret travels only to a server whose certificate is trusted and names it."""

import datetime
import ipaddress
import ssl

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from approvals.domain.inputs import Outcome
from tests.gateway import servers
from tests.gateway.direct import action_of, run
from tests.gateway.test_email import send
from tests.gateway.test_http import SET_STATUS, cancel

UNTRUSTED = "The server's certificate is not trusted, or is for another name."


def certify(folder, address="127.0.0.1"):
    """A server's context, and the file that makes a client trust it."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, encoding = folder / "server.pem", serialization.Encoding.PEM
    secret = key.private_bytes(encoding, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    pem.write_bytes(certificate.public_bytes(encoding) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context, str(pem)


def write_without_reading():
    operation = {key: value for key, value in SET_STATUS.items() if key != "read"}
    return run(action_of(operation), id=7, status="cancelled")


def test_https_carries_the_token_only_once_the_certificate_is_trusted(tmp_path, monkeypatch):
    context, pem = certify(tmp_path)
    with servers.service(context) as shop:
        monkeypatch.setenv("FOURFOLD_CONNECTION_SHOP", shop.url)
        monkeypatch.setenv("FOURFOLD_CONNECTION_SHOP_TOKEN", "shop-secret-token")
        effect = write_without_reading()
        assert (effect.outcome, str(effect.problem), shop.seen) == (Outcome.NOT_EXECUTED, UNTRUSTED, [])
        monkeypatch.setenv("SSL_CERT_FILE", pem)
        assert (cancel().outcome, shop.order["status"]) == (Outcome.SUCCEEDED, "cancelled")
        assert shop.writes()[0].headers["Authorization"] == "Bearer shop-secret-token"


def test_a_mistyped_file_of_certificates_is_a_certain_failure(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "typo.pem"))
    effect = write_without_reading()
    assert (effect.outcome, shop.seen) == (Outcome.NOT_EXECUTED, [])
    assert "SSL_CERT_FILE" in str(effect.problem)


def test_a_trusted_certificate_for_another_name_is_refused(tmp_path, monkeypatch):
    context, pem = certify(tmp_path, "192.0.2.1")
    monkeypatch.setenv("SSL_CERT_FILE", pem)
    with servers.service(context) as shop, servers.mailbox(tls_context=context) as box:
        monkeypatch.setenv("FOURFOLD_CONNECTION_SHOP", shop.url)
        monkeypatch.setenv("FOURFOLD_CONNECTION_MAIL", f"smtp+tls://127.0.0.1:{box.port}")
        assert [str(effect.problem) for effect in (write_without_reading(), send())] == [UNTRUSTED, UNTRUSTED]


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
@pytest.mark.parametrize(("scheme", "option"), [("smtp+tls", "tls_context"), ("smtp+ssl", "ssl_context")])
def test_a_mail_password_is_sent_only_over_tls_to_a_trusted_server(tmp_path, monkeypatch, scheme, option):
    (context, pem), passwords = certify(tmp_path), []

    def sign_in(server, session, envelope, mechanism, given):
        passwords.append(given.password)
        return AuthResult(success=given.password == b"p@ss", handled=False)

    def send_to(address):
        monkeypatch.setenv("FOURFOLD_CONNECTION_MAIL", f"{address}@127.0.0.1:{box.port}")
        return send()

    with servers.mailbox(**{option: context}, authenticator=sign_in, auth_require_tls=False) as box:
        assert send_to("smtp://me:p%40ss").outcome is Outcome.NOT_EXECUTED
        assert (str(send_to(f"{scheme}://me:p%40ss").problem), passwords) == (UNTRUSTED, [])
        monkeypatch.setenv("SSL_CERT_FILE", pem)
        assert (send_to(f"{scheme}://me:p%40ss").outcome, passwords) == (Outcome.SUCCEEDED, [b"p@ss"])
        assert str(send_to(f"{scheme}://me:typo").problem) == "The server refused the user or the password."
        assert len(box.received) == 1
