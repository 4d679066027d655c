"""An object store in an S3-compatible bucket. It needs the `s3` extra."""

import base64
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from botocore.config import Config  # type: ignore[import-untyped]
from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]
from botocore.session import Session  # type: ignore[import-untyped]
from urllib3.exceptions import HTTPError

from events.archive.object_store import ArchiveUnavailable, StoredObject

_CONFIG = Config(
    connect_timeout=2,
    read_timeout=10,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=32,
    s3={"addressing_style": "path"},
    defaults_mode="legacy",  # `auto` asks the instance metadata service for a region
    # Many compatible stores refuse the newer checksums, and we check every byte ourselves.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
# No profile or file of the machine's may supply another endpoint or other credentials.
_NO_PROFILE = {
    "profile": (None, None, None, None),
    "config_file": (None, None, os.devnull, None),
    "credentials_file": (None, None, os.devnull, None),
}


class Bucket:
    def __init__(
        self,
        bucket: str,
        prefix: str,
        endpoint: str,
        region: str,
        key: str,
        secret: str,
        token: str | None = None,
    ) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix}/" if prefix else ""
        self._access = {
            "endpoint_url": endpoint,
            "region_name": region,
            "aws_access_key_id": key,
            "aws_secret_access_key": secret,
            "aws_session_token": token,
        }

    @cached_property
    def client(self) -> Any:
        """The S3 client, made at first use because that is slow, and it must not cross a fork."""
        return _session().create_client("s3", config=_CONFIG, **self._access)

    def put(self, name: str, content: bytes) -> None:
        # A bucket with Object Lock refuses a write that has no checksum.
        md5 = base64.b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode()
        with _translate_errors():
            self.client.put_object(
                Bucket=self._bucket, Key=self._prefix + name, Body=content, ContentMD5=md5
            )

    def get(self, name: str, offset: int = 0, length: int | None = None) -> bytes | None:
        last = "" if length is None else offset + length - 1
        part = {"Range": f"bytes={offset}-{last}"} if offset or length else {}
        with _translate_errors():
            try:
                found = self.client.get_object(Bucket=self._bucket, Key=self._prefix + name, **part)
            except ClientError as error:
                if _code(error) == "NoSuchKey":
                    return None
                if _code(error) == "InvalidRange":
                    return b""
                raise
            return bytes(found["Body"].read())

    def folders(self, parent: str) -> list[str]:
        with _translate_errors():
            found = self._list(f"{parent}/", "CommonPrefixes", Delimiter="/")
            return sorted(item["Prefix"].split("/")[-2] for item in found)

    def remove(self, folder: str) -> None:
        with _translate_errors():
            for item in list(self._list(f"{folder}/", "Contents")):
                self.client.delete_object(Bucket=self._bucket, Key=item["Key"])

    def objects(self, prefix: str, after: str = "") -> Iterator[StoredObject]:
        start = {"StartAfter": self._prefix + after} if after else {}
        with _translate_errors():
            for item in self._list(prefix, "Contents", **start):
                name = item["Key"].removeprefix(self._prefix)
                yield StoredObject(name, item["LastModified"].timestamp())

    def delete(self, name: str) -> None:
        with _translate_errors():
            self.client.delete_object(Bucket=self._bucket, Key=self._prefix + name)

    def _list(self, prefix: str, part: str, **more: str) -> Iterator[Any]:
        """Yields the items in one part of each page of a listing."""
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=self._prefix + prefix, **more
        )
        for page in pages:
            yield from page.get(part, ())


@cache
def _session() -> Any:
    return Session(_NO_PROFILE)


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


def _unavailable(cause: str) -> ArchiveUnavailable:
    return ArchiveUnavailable(
        f"The archive's bucket cannot be used: {cause}. Check the REDFELT_ARCHIVE_* settings."
    )


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise _unavailable(_code(error)) from error
    except (BotoCoreError, HTTPError) as error:  # urllib3's own, for TLS errors in a body
        raise _unavailable(type(error).__name__) from error
    except ValueError as error:
        raise _unavailable("a setting is not valid") from error
