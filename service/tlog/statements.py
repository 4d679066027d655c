"""Origin statements: the casino's signed claims about each origin's key, and where it began."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from service.signing import jws
from service.tlog.errors import Malformed, NotVerified
from service.tlog.fields import MAX_SIZE, decode_hash
from service.tlog.note import ED25519, VerifierKey

ORIGIN = "redfelt-origin+jwt"
MAX_STATEMENT_CHARACTERS = 8192

Cause = Literal["first", "restore", "lost_tail", "failover", "operator", "key_replaced"]


class OriginStatement(Struct, frozen=True):
    """The claims of an origin statement.

    The origin shares its first `size` commits with `previous`, and they have this `root`. The
    commit after those began it, at `time`. `kid` is the casino's signing key that comes from the
    same master key as `key`, so whoever stole one has both.
    """

    origin: str
    key: str
    kid: str
    cause: Cause
    previous: str | None
    size: Annotated[int, Meta(ge=0, le=MAX_SIZE)]
    root: str
    time: str

    @property
    def root_hash(self) -> bytes:
        return decode_hash(self.root, "Its root")


def origin_name(commit_hash: str) -> str:
    """Names an origin after the commit that began it. That is salted, so no two are the same."""
    return f"redfelt/{commit_hash[:32]}"


def read_statement(token: str, keys: jws.PublicKeys | None) -> jws.Signed[OriginStatement]:
    """Checks a statement, or raises `NotVerified`. Without `keys` it is only known to be intact."""
    if len(token) > MAX_STATEMENT_CHARACTERS:
        raise Malformed(
            f"An origin statement is over the limit of {MAX_STATEMENT_CHARACTERS:,} characters."
        )
    try:
        signed = jws.verify(token, ORIGIN, OriginStatement, keys)
        key = VerifierKey.parse(signed.claims.key)
        decode_hash(signed.claims.root, "Its root")
    except jws.BadSignature as error:
        raise NotVerified(f"The signature of an origin statement {error}.") from None
    except Malformed as error:
        raise NotVerified(f"An origin statement is not usable. {error}") from None
    if (key.name, key.type) != (signed.claims.origin, ED25519):
        raise NotVerified("An origin statement names a key that is not its origin's.")
    return signed
