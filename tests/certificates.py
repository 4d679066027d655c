"""A certificate authority for one test, and a certificate for 127.0.0.1 that it signed."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def issue(folder):
    """The paths of the authority's certificate, the signed one, and its key."""
    folder.mkdir(parents=True, exist_ok=True)
    authority, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs_only = x509.KeyUsage(*[False] * 5, True, True, False, False)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    contents = {
        "ca.pem": _signed("CA", authority, authority, x509.BasicConstraints(True, 0), signs_only),
        "cert.pem": _signed("redis", key, authority, loopback),
        "key.pem": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    }
    for name, pem in contents.items():
        (folder / name).write_bytes(pem)
    return [folder / name for name in contents]


def _signed(name, key, authority, *critical):
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("CA", name))
    now, day, public = datetime.now(UTC), timedelta(days=1), key.public_key()
    builder = x509.CertificateBuilder(
        issuer, subject, public, x509.random_serial_number(), now - day, now + day
    )
    for extension in critical:
        builder = builder.add_extension(extension, True)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), False)
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key())
    certificate = builder.add_extension(signer, False).sign(authority, hashes.SHA256())
    return certificate.public_bytes(Encoding.PEM)
