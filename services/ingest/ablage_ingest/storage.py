"""The files, in a folder or an S3 bucket."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, S3Store

from ablage_common.errors import CannotStart, Invalid, NotFound, Unavailable
from ablage_common.limits import CHUNK_BYTES

# With none of these, obstore would ask a cloud's metadata address, which anywhere else only runs into a time-out.
CREDENTIAL_SOURCES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
)
ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")


class Storage:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store

    def put(self, key: str, content: IO[bytes] | bytes) -> None:
        """The whole file is durable when this returns. Nobody ever sees a part of it."""
        with explained():
            # One part at a time keeps memory flat, whatever the size.
            obstore.put(self._store, _checked(key), content, max_concurrency=1)

    def read(self, key: str) -> tuple[int, Iterator[bytes]]:
        """The size and the chunks."""
        with explained():
            try:
                result = obstore.get(self._store, _checked(key))
            except FileNotFoundError as error:
                if self._is_away(error):
                    raise
                raise NotFound("The file is missing from storage. Upload it again, or restore a backup.") from None

        def chunks() -> Iterator[bytes]:
            with explained():
                yield from map(bytes, result.stream(min_chunk_size=CHUNK_BYTES))

        return result.meta["size"], chunks()

    def sha256(self, key: str) -> str:
        digest = hashlib.sha256()
        for chunk in self.read(key)[1]:
            digest.update(chunk)
        return digest.hexdigest()

    def keys(self, folder: str) -> Iterator[str]:
        with explained():
            for batch in obstore.list(self._store, folder):
                yield from (entry["path"] for entry in batch)

    def keys_after(self, key: str) -> Iterator[str]:
        """Every key that follows this one in a fixed order, which starts after ""."""
        with explained():
            for batch in obstore.list(self._store, offset=key or None, chunk_size=1000):
                yield from (entry["path"] for entry in batch)

    def has(self, key: str) -> bool:
        with explained(), suppress(FileNotFoundError):
            return bool(obstore.head(self._store, key))
        return False

    def remove_folder(self, folder: str) -> None:
        with explained():
            for key in list(self.keys(_checked(folder))):
                obstore.delete(self._store, key)

    def _is_away(self, error: FileNotFoundError) -> bool:
        """Whether the whole store is missing, which obstore reports as it does a missing file."""
        return "<Code>NoSuchBucket</Code>" in str(error)


class FolderStorage(Storage):
    """obstore renames a finished file into place, but does not sync it."""

    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root = root.resolve()
        super().__init__(LocalStore(self.root))

    def put(self, key: str, content: IO[bytes] | bytes) -> None:
        super().put(key, content)
        with explained():
            (self.root / key).chmod(0o400)
            for part in (Path(key), *Path(key).parents):
                _sync(self.root / part)

    def keys_after(self, key: str) -> Iterator[str]:
        # obstore lists a folder in no order.
        with explained():
            yield from self._walk((), tuple(key.split("/")))

    def _walk(self, folder: tuple[str, ...], after: tuple[str, ...]) -> Iterator[str]:
        # A purge may remove a folder meanwhile. A volume's lost+found is closed to us.
        with suppress(FileNotFoundError), os.scandir(self.root.joinpath(*folder)) as listing:
            for name, is_folder in sorted((entry.name, entry.is_dir()) for entry in listing):
                parts = (*folder, name)
                if is_folder and parts >= after[: len(parts)] and parts != ("lost+found",):
                    yield from self._walk(parts, after)
                elif not is_folder and parts > after:
                    yield "/".join(parts)

    def has(self, key: str) -> bool:
        return os.path.lexists(self.root / key)

    def remove_folder(self, folder: str) -> None:
        # obstore does not list the half-written files that a crash leaves.
        with explained(), suppress(FileNotFoundError):
            shutil.rmtree(self.root / _checked(folder))
            _sync((self.root / folder).parent)

    def _is_away(self, error: FileNotFoundError) -> bool:
        return not self.root.is_dir()


def open_storage(url: str) -> Storage:
    url = url.strip()
    try:
        if bucket := re.fullmatch(r"(?i:s3)://([\w.-]+)(/[^?#]*)?", url):
            return Storage(_bucket(bucket[1], (bucket[2] or "").strip("/")))
        if folder := re.fullmatch(r"file:(?://(?:localhost)?)?(/(?!/).*)", url):
            return FolderStorage(Path(unquote(folder[1])))
        # A mistyped address would make a folder, and in a container the files would then end with the container.
        if re.match(r"[\w+.-]*:|[\w+.-]+;?//|[^/]*://", url):
            raise CannotStart(
                "ABLAGE_STORAGE_URL must be s3://bucket/prefix or a folder's path. "
                "An S3 server's address goes in AWS_ENDPOINT_URL, and its keys in AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY."
            )
        return FolderStorage(Path(url).expanduser())
    except (OSError, ValueError, BaseError) as error:
        cause = str(error).partition("\n")[0]
        raise CannotStart(f"Cannot open the storage of ABLAGE_STORAGE_URL: {cause}") from None


def check_s3_variables(variables: Mapping[str, str]) -> None:
    """obstore reads them itself, and panics at the first request if one does not fit into a header or an address."""
    if not any(variables.get(name) for name in CREDENTIAL_SOURCES):
        raise CannotStart(
            "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. For the role of an EC2 instance, "
            "set AWS_METADATA_ENDPOINT=http://169.254.169.254 instead."
        )
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", *ENDPOINTS):
        if name in variables and not re.fullmatch("[!-~]+", variables[name]):
            raise CannotStart(f"{name} is empty, or holds a space, a line end or a sign outside ASCII. Set it again.")
    for name in ENDPOINTS:
        if name in variables and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", variables[name]):
            raise CannotStart(f"{name} must be an address such as https://s3.example.org, with no user or password.")


def _bucket(name: str, prefix: str) -> S3Store:
    check_s3_variables(os.environ)
    return S3Store(
        name,
        prefix=prefix or None,
        # These replace AWS_ALLOW_HTTP and its like. AWS itself is always reached by https, whatever is allowed.
        # The usual time-out of 30 seconds covers a whole download, so only a silence may end one.
        client_options={"allow_http": True, "timeout": timedelta(days=1), "read_timeout": timedelta(seconds=60)},
        # A caller who is told of the outage can do better than wait for the usual three minutes.
        retry_config={"max_retries": 6, "retry_timeout": timedelta(seconds=30)},
    )


@contextmanager
def explained() -> Iterator[None]:
    """A full disk or an absent bucket passes, and is no fault of the file."""
    try:
        yield
    except (OSError, BaseError) as error:
        raise Unavailable(f"Storage is not available ({_cause(error)}). Try again once that is mended.") from None


def _cause(error: Exception) -> str:
    """Never obstore's own words. They hold the file's name and the server's answer, which can repeat credentials."""
    text = str(error)
    if answer := re.search(r"status code: (\d{3}[ A-Za-z]*)(?:.*?<Code>(\w+)</Code>)?", text, re.DOTALL):
        return "S3 answered " + ", ".join(filter(None, answer.groups()))
    if number := getattr(error, "errno", None):
        return os.strerror(number)
    if system := re.search(r"os error (\d+)|\bcode: (\d+),", text):
        return os.strerror(int(system[1] or system[2]))
    for sign, cause in (
        ("InvalidCertificate", "the S3 server's certificate is not trusted"),
        ("dns error", "the S3 server's name is unknown"),
        ("Timeout", "the S3 server does not answer"),
        ("without LOCATION", "the bucket is not in AWS_REGION"),
        ("HTTP error", "the connection to the S3 server failed"),
    ):
        if sign in text:
            return cause
    return type(error).__name__


def _checked(key: str) -> str:
    if not key.isprintable() or {"", ".", ".."} & set(key.split("/")):
        raise Invalid("That is no path of a file in storage.")
    return key


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
