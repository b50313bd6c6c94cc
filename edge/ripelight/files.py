"""Writing a file so that an interruption leaves the old one or the whole new one, and no database is lost."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ripelight.errors import InputError

SQLITE_MARK = b"SQLite format 3\0"
DATABASE_NAME, LOCK_NAME = "ripelight.db", "writer.lock"  # in a device's data folder
_COMPANION = re.compile(r"-(wal|shm|journal|lock)$", re.IGNORECASE)
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_MARK)) == SQLITE_MARK


def in_service(path: Path) -> bool:
    """Whether a database lives under this name, even one too damaged to know by its content."""
    in_data_folder = path.name.lower() in (DATABASE_NAME, LOCK_NAME) and (path.parent / LOCK_NAME).exists()
    return in_data_folder or any(Path(f"{path}-{ending}").exists() for ending in ("wal", "lock"))


def _of_a_database(path: Path) -> bool:
    database = path.with_name(_COMPANION.sub("", path.name) or path.name)
    return in_service(database) or is_sqlite(database)


def check_writable(path: Path, *, older_backup: bool = False) -> None:
    """Every output passes here. No database is replaced, unless the caller found it an older backup."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; give another name")
    if not path.parent.is_dir():
        raise InputError(f"{path}: cannot write there, as the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: cannot write in the folder {path.parent}")
    if not older_backup and any(map(_of_a_database, (path, Path(os.path.realpath(path))))):
        raise InputError(
            f"{path}: that is a database itself, or one of its files, and no output may replace it. "
            "Choose another name; to put a backup in its place, use `ripelight restore`"
        )
    check_not_full(path.parent, path)


def check_not_full(folder: Path, wanted: Path) -> None:
    if (disk := shutil.disk_usage(folder)).total and not disk.free:  # some network disks state no size
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(wanted))


@contextmanager
def replacing(path: Path, *, older_backup: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block ends without an error."""
    check_writable(path, older_backup=older_backup)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        sync(scratch)
        scratch.replace(path)
    except OSError as error:
        full = error.errno in DISK_FULL or str(error).endswith(" written")  # NumPy gives no number
        if error.filename == str(scratch) or (full and error.filename is None):
            raise OSError(error.errno, error.strerror or f"the disk is full ({error})", str(path)) from error
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def sync(path: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())
