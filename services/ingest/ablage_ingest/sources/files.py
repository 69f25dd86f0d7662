"""The files below a watched folder. Each is reached through its open folder, so that no link is ever followed."""

import itertools
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from ablage_common.clutter import is_clutter
from ablage_common.limits import CHUNK_BYTES

REFUSED = "refused"
REASON = ".reason.txt"
MAX_DEPTH = 32
# Leaves room for our additions within the 255 bytes of a name.
MAX_NAME_BYTES = 230
# Stands before the name of a file that is about to be removed. One that a crash leaves so is taken like any other.
_LEAVING = re.compile(r"^\.ablage-[0-9a-f]{8}-")


class Changed(Exception):
    """The file is no longer the one that was looked at."""


class Unreadable(Exception):
    """Not an OSError, which the intake would take for a fault of storage."""


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(frozen=True)
class File:
    """Usable only until the walk that gave it goes on."""

    root: int
    folder: int
    folders: tuple[str, ...]
    entry: str
    stamp: Stamp

    @property
    def name(self) -> str:
        return _LEAVING.sub("", self.entry)

    @property
    def path(self) -> str:
        return shown("/".join((*self.folders, self.name)))

    def chunks(self) -> Iterator[bytes]:
        try:
            # O_NONBLOCK, in case it has become a FIFO.
            with _opened(self.entry, self.folder, os.O_NONBLOCK) as descriptor:
                self._expect(os.fstat(descriptor))
                yield from iter(lambda: os.read(descriptor, CHUNK_BYTES), b"")
                self._expect(os.fstat(descriptor))
        except FileNotFoundError:
            raise Changed from None
        except OSError as error:
            raise Unreadable(error.strerror) from None

    def remove(self) -> None:
        """No call removes a file only if it is unchanged. Under another name, nobody can replace it any more."""
        leaving = f".ablage-{secrets.token_hex(4)}-{_fitting(self.name)}"
        self._expect(os.lstat(self.entry, dir_fd=self.folder))
        os.rename(self.entry, leaving, src_dir_fd=self.folder, dst_dir_fd=self.folder)
        # Renaming sets the time of the last change.
        if Stamp.of(os.lstat(leaving, dir_fd=self.folder))[:3] == self.stamp[:3]:
            os.unlink(leaving, dir_fd=self.folder)
            return
        if not _exists(self.entry, self.folder):
            os.rename(leaving, self.entry, src_dir_fd=self.folder, dst_dir_fd=self.folder)
        raise Changed

    def set_aside(self, reason: str) -> str:
        """Move it to the folder of refused files, and give its name there."""
        # Whoever can use the watched folder must be able to use this one, whatever our umask.
        mode = stat.S_IMODE(os.fstat(self.root).st_mode)
        with suppress(FileExistsError):
            os.mkdir(REFUSED, dir_fd=self.root)
            with suppress(OSError), _opened(REFUSED, self.root, os.O_DIRECTORY) as refused:
                os.fchmod(refused, mode)
        with _opened(REFUSED, self.root, os.O_DIRECTORY) as refused:
            name = _reserve(_fitting(self.name), refused, f"{reason}\n\nIt was {self.path}.\n", mode & 0o666)
            try:
                self._expect(os.lstat(self.entry, dir_fd=self.folder))
                os.rename(self.entry, name, src_dir_fd=self.folder, dst_dir_fd=refused)
            except (OSError, Changed):
                os.unlink(name + REASON, dir_fd=refused)
                raise
        return shown(f"{REFUSED}/{name}")

    def _expect(self, status: os.stat_result) -> None:
        if Stamp.of(status) != self.stamp:
            raise Changed


@dataclass
class Walk:
    """One pass over the folder. Raises OSError when the folder itself cannot be read."""

    root: Path
    faults: list[str] = field(default_factory=list)
    # Links, pipes, sockets and devices.
    oddities: int = 0

    def __iter__(self) -> Iterator[File]:
        with _opened(str(self.root.resolve()), None, os.O_DIRECTORY) as root:
            yield from self._below(root, root, ())

    def _below(self, root: int, folder: int, folders: tuple[str, ...]) -> Iterator[File]:
        for name in sorted(os.listdir(folder)):
            if is_clutter(_LEAVING.sub("", name)) or (not folders and name.lower() == REFUSED):
                continue
            try:
                status = os.lstat(name, dir_fd=folder)
                if stat.S_ISREG(status.st_mode):
                    yield File(root, folder, folders, name, Stamp.of(status))
                elif not stat.S_ISDIR(status.st_mode):
                    self.oddities += 1
                elif len(folders) == MAX_DEPTH:
                    self.faults.append(f"{shown(folders[0])} has more than {MAX_DEPTH} levels of subfolders.")
                else:
                    with _opened(name, folder, os.O_DIRECTORY) as subfolder:
                        yield from self._below(root, subfolder, (*folders, name))
            except FileNotFoundError:
                continue
            except OSError as error:
                self.faults.append(f"Cannot read {shown('/'.join((*folders, name)))}: {error.strerror}.")


def shown(name: str | Path) -> str:
    """A name from another system may not be UTF-8."""
    return os.fsencode(name).decode(errors="replace")


@contextmanager
def _opened(name: str, folder: int | None, flags: int) -> Iterator[int]:
    descriptor = os.open(name, flags | os.O_NOFOLLOW, 0o600, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _reserve(wanted: str, folder: int, reason: str, mode: int) -> str:
    """A free name. Only one replica can create the reason's file, and so holds the name."""
    path = PurePath(wanted)
    names = itertools.chain([wanted], (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2)))
    while True:
        if _exists(name := next(names), folder):
            continue
        with suppress(FileExistsError), _opened(name + REASON, folder, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
            os.write(file, reason.encode())
            with suppress(OSError):
                os.fchmod(file, mode)
            return name


def _exists(name: str, folder: int) -> bool:
    try:
        os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return False
    return True


def _fitting(name: str) -> str:
    while len(os.fsencode(name)) > MAX_NAME_BYTES:
        name = name[:-11] + name[-10:]
    return name
