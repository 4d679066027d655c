"""Ed25519 signatures as compact JWS, which any JOSE library can check."""

import hashlib
import math
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, cast

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from jwt.algorithms import OKPAlgorithm
from jwt.utils import base64url_encode
from msgspec import UNSET, Meta, Struct, UnsetType

from casino.times import Timestamp, milliseconds, timestamp
from service.settings import SetupError
from service.signing.keyring import Keyring
from service.text.files import read_text

ALGORITHM = "EdDSA"
MAX_JWKS_BYTES = 1 << 20

T = TypeVar("T")

# The claims that date a statement. The first that it has counts.
_DATE_CLAIMS = ("signed_at", "time", "ended_at", "opened_at")
_Date = Annotated[datetime, Meta(tz=True)]


class PublicKey(Struct, frozen=True):
    key: Ed25519PublicKey
    retired_at: int | None = None


PublicKeys = Mapping[str, PublicKey]  # by `kid`


class BadSignature(Exception):
    """A JWS failed its check. The message completes "The signature ..."."""


class SignedAfterRetirement(BadSignature):
    def __init__(self, retired_at: int) -> None:
        date = timestamp(retired_at)
        super().__init__(
            f"was made with a key that was retired on {date}, and is not dated earlier"
        )


class Jwk(Struct, frozen=True):
    """`kid` is the key's RFC 7638 thumbprint. From `retired_at` on, a thief may have held it."""

    kty: str
    crv: str
    x: str
    kid: str
    use: str
    alg: str
    retired_at: Timestamp | UnsetType = UNSET


class JwkSet(Struct, frozen=True):
    keys: list[Jwk]


class Signed(Struct, Generic[T], frozen=True):
    """The claims of a JWS that passed its check, and the key that signed it.

    Unless `confirmed`, the claims are intact but anybody could have signed them. If the key has a
    `retired_at`, it is not confirmed either: a thief can write an earlier date.
    """

    claims: T
    kid: str
    confirmed: bool
    retired_at: Timestamp | None = None


def sign(keyring: Keyring, typ: str, claims: Struct) -> str:
    """Signs with the current key. The `typ` header keeps a receipt from passing as a checkpoint."""
    private = _private_key(keyring, keyring.signing_id)
    public = private.public_key()
    carried = OKPAlgorithm.to_jwk(public, as_dict=True)
    headers = {"typ": typ, "kid": _thumbprint(public), "jwk": carried}
    return jwt.PyJWS().encode(msgspec.json.encode(claims), private, ALGORITHM, headers)


def verify(token: str, typ: str, claims_type: type[T], keys: PublicKeys | None) -> Signed[T]:
    """Checks a token and returns its claims, or raises `BadSignature`.

    Without `keys` it uses the key that the token carries, which proves only that it is intact.
    """
    try:
        headers = jwt.get_unverified_header(token)
        signer = _signer(headers, keys)
        payload = jwt.PyJWS().decode(token, signer.key, algorithms=[ALGORITHM])
        if headers.get("typ") != typ:
            raise BadSignature(f"is not on a {typ}")
        claims = msgspec.json.decode(payload, type=claims_type)
        if signer.retired_at is not None and not _is_dated_before(claims, signer.retired_at):
            raise SignedAfterRetirement(signer.retired_at)
    except jwt.InvalidSignatureError:
        raise BadSignature("does not match what was signed") from None
    except (jwt.PyJWTError, ValueError, KeyError, TypeError, RecursionError):
        raise BadSignature("is not a readable Redfelt JWS") from None
    kid = _thumbprint(signer.key)
    if signer.retired_at is not None:
        return Signed(claims, kid, confirmed=False, retired_at=timestamp(signer.retired_at))
    return Signed(claims, kid, confirmed=keys is not None)


def retirement_warning(retired_at: Timestamp) -> str:
    """What to tell someone who relies on a statement that a retired key signed."""
    return (
        f"The signing key was retired on {retired_at}, and a thief can write an earlier date. "
        "Trust this only if you have held it since before then."
    )


def jwks(keyring: Keyring) -> JwkSet:
    return JwkSet([_jwk(kid, public) for kid, public in published_keys(keyring).items()])


def published_keys(keyring: Keyring) -> PublicKeys:
    """Returns a public key for every master key, so older signatures verify after a rotation."""
    keys = {id: _private_key(keyring, id).public_key() for id in keyring.ids}
    return {_thumbprint(key): PublicKey(key, keyring.retired.get(id)) for id, key in keys.items()}


def keys_without_retirements(keyring: Keyring) -> PublicKeys:
    """Returns the keys without retirement dates, for the checkpoints and closes in the store.

    The house goes on signing those until it learns of a leak, and the audit works them out again.
    """
    return {kid: PublicKey(public.key) for kid, public in published_keys(keyring).items()}


def kid_of(keyring: Keyring, key_id: str) -> str:
    return _thumbprint(_private_key(keyring, key_id).public_key())


def read_jwks(path: Path) -> PublicKeys:
    try:
        listed = msgspec.json.decode(read_text(path, MAX_JWKS_BYTES))["keys"]
        keys = [
            PublicKey(_public_key(jwk), _retired_at(jwk, path))
            for jwk in listed
            if jwk["kty"] == "OKP"
        ]
    except (jwt.PyJWTError, ValueError, KeyError, TypeError, RecursionError):
        keys = []
    if not keys:
        raise SetupError(f"{path} is not a set of Ed25519 keys. Save /.well-known/jwks.json.")
    # Two downloads joined into one file list a key twice. Its earliest retirement counts.
    keys.sort(key=lambda public: math.inf if public.retired_at is None else public.retired_at)
    return {_thumbprint(public.key): public for public in reversed(keys)}


def _retired_at(jwk: dict[str, Any], path: Path) -> int | None:
    if jwk.get("retired_at") is None:
        return None
    try:
        at = _milliseconds(jwk["retired_at"])
        timestamp(at)  # an offset can put the date outside the years that can be written
    except (ValueError, OverflowError):
        raise SetupError(f"{path} has a `retired_at` that is not an RFC 3339 time.") from None
    return at


def _is_dated_before(claims: object, time: int) -> bool:
    dates = (getattr(claims, name, None) for name in _DATE_CLAIMS)
    date = next(filter(None, dates), None)
    return date is not None and _milliseconds(date) < time


def _milliseconds(date: object) -> int:
    return milliseconds(msgspec.convert(date, _Date))


def _jwk(kid: str, public: PublicKey) -> Jwk:
    members = OKPAlgorithm.to_jwk(public.key, as_dict=True)
    retired_at = UNSET if public.retired_at is None else timestamp(public.retired_at)
    return Jwk(**members, kid=kid, use="sig", alg=ALGORITHM, retired_at=retired_at)


def _signer(headers: dict[str, Any], keys: PublicKeys | None) -> PublicKey:
    if keys is None:
        return PublicKey(_public_key(headers["jwk"]))
    if headers["kid"] not in keys:
        raise BadSignature("was made with a key that is not among the given keys")
    return keys[headers["kid"]]


def _private_key(keyring: Keyring, key_id: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(keyring.derive(key_id, "signing"))


def _public_key(jwk: dict[str, Any]) -> Ed25519PublicKey:
    """Reads `x` alone, so the result is never a private key, or one on another curve."""
    public = {"kty": "OKP", "crv": "Ed25519", "x": jwk["x"]}
    return cast(Ed25519PublicKey, OKPAlgorithm.from_jwk(public))


def _thumbprint(key: Ed25519PublicKey) -> str:
    """Returns the RFC 7638 thumbprint, which PyJWT does not compute."""
    members = msgspec.json.encode(OKPAlgorithm.to_jwk(key, as_dict=True), order="sorted")
    return base64url_encode(hashlib.sha256(members).digest()).decode()
