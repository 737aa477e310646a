"""The build cache. It holds what was compiled or prepared, never a verdict.

Each build gets a new folder, which never changes afterwards. It becomes an entry only when a
small index file that names it is renamed into place. So runs need not wait for each other, and
one that is killed leaves no half-made entry.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from normcheck import __version__
from normcheck.common.errors import UsageError
from normcheck.common.files import write_atomically
from normcheck.process import posix

DEFAULT_MEGABYTES = 1024
_HASHED_BYTES = 2**21
_IDLE_SECONDS = 3600
_LEAST_FREE_BYTES = 2**26
_BUILD_NAME = "[0-9a-f]{32}-[0-9a-f]{8}"
# File times come from a clock that may lag by a tick.
_TICK_NANOSECONDS = 20_000_000

Build = Callable[[Path], Iterable[Path]]
"""Fills the folder that it is given, and returns the outside files that the result depends on.

A path that does not exist counts too: the entry goes stale when it appears.
"""


class Cache:
    def __init__(self, scratch: Path) -> None:
        self._megabytes = _size_limit()
        self._build_locks = scratch / "build-locks"
        try:
            self._open(_usable(_location() / "builds"))
        except OSError:  # A read-only home or a full disk: build afresh for this run.
            self._open(Path(tempfile.mkdtemp(dir=scratch)))

    def _open(self, root: Path) -> None:
        self.root = root
        self._lock = os.open(root / "lock", os.O_RDWR | os.O_CREAT, 0o666)
        posix.lock_shared(self._lock)

    def find(self, key: Iterable[str | bytes]) -> Path | None:
        """The folder of the entry, if it is there, whole and current."""
        return self._find(_digest(key))

    def entry(self, key: Iterable[str | bytes], build: Build) -> Path:
        """The folder of the entry, built first if need be."""
        name = _digest(key)
        if folder := self._find(name):
            return folder
        with self._turn_to_build(name):
            return self._find(name) or self._build(name, build)

    @contextlib.contextmanager
    def working_folder(self, key: Iterable[str | bytes]) -> Iterator[Path]:
        """A reusable folder for a tool that builds incrementally. It may be pruned between runs."""
        folder = self.root / f"{_digest(key)}-00000000"
        with self._turn_to_build(folder.name):
            folder.mkdir(exist_ok=True)
            try:
                yield folder
            finally:
                os.utime(folder)
                for note in self.root.glob(f"{folder.name}.*.size"):
                    note.unlink(missing_ok=True)
                self._note_size(folder)

    def close(self) -> None:
        if self._build_locks.exists():  # The run has built something, so the cache has grown.
            self._prune(alone=posix.try_lock_exclusive(self._lock))
        os.close(self._lock)

    @contextlib.contextmanager
    def _turn_to_build(self, name: str) -> Iterator[None]:
        """Wait for any other thread or fork of this run that is building the same thing."""
        self._build_locks.mkdir(exist_ok=True)
        with open(self._build_locks / name, "ab") as lock:
            posix.lock_exclusive(lock.fileno())
            yield

    def _find(self, name: str) -> Path | None:
        index = self.root / f"{name}.json"
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            record = json.loads(index.read_bytes())
            folder = self.root / str(record["folder"])
            current = all(stamp(path) == was for path, was in record["inputs"].items())
            if current and _contents(folder) == record["outputs"]:
                os.utime(folder)
                return folder
        return None

    def _build(self, name: str, build: Build) -> Path:
        folder = self.root / f"{name}-{os.urandom(4).hex()}"
        folder.mkdir()
        started = time.time_ns() - _TICK_NANOSECONDS
        try:
            inputs = {str(path.absolute()): stamp(path) for path in build(folder)}
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        if built_meanwhile := self._find(name):  # By another process. One copy is enough.
            shutil.rmtree(folder, ignore_errors=True)
            return built_meanwhile
        # A file saved while the compiler ran may not be the one that it read.
        outside = (marks for path, marks in inputs.items() if not path.startswith(str(self.root)))
        if not any(marks and marks[-1] >= started for marks in outside):
            record = {"folder": folder.name, "inputs": inputs, "outputs": _contents(folder)}
            write_atomically({self.root / f"{name}.json": json.dumps(record).encode()})
        self._note_size(folder)
        return folder

    def _note_size(self, folder: Path) -> None:
        """Leave a marker, whose name tells `_prune` that the build is finished, and its size."""
        size = 0
        for parent, _, names in os.walk(folder):
            with contextlib.suppress(OSError):  # Another run may be at work in a working folder.
                size += sum(os.lstat(Path(parent, name)).st_size for name in names)
        (self.root / f"{folder.name}.{size}.size").touch()

    def _prune(self, alone: bool) -> None:
        """Remove the least recently used builds until the cache fits its limit.

        Unless this run is `alone`, recent builds are spared, as another run may be using them.
        """
        folders, sizes = [], {}
        for item in list(os.scandir(self.root)):  # The user may keep other things here.
            if note := re.fullmatch(rf"({_BUILD_NAME})\.([0-9]+)\.size", item.name):
                sizes[note[1]] = int(note[2])
            elif re.fullmatch(_BUILD_NAME, item.name):
                with contextlib.suppress(OSError):
                    folders.append((item.stat().st_mtime, item.name))
        room = self._megabytes * 2**20
        for used, name in sorted(folders, reverse=True):
            finished = name in sizes
            room -= sizes.get(name, 0)
            if (room < 0 or not finished) and (alone or used < time.time() - _IDLE_SECONDS):
                shutil.rmtree(self.root / name, ignore_errors=True)
                if finished:
                    (self.root / f"{name}.{sizes[name]}.size").unlink(missing_ok=True)
                    (self.root / f"{name.partition('-')[0]}.json").unlink(missing_ok=True)


def stamp(path: str | Path) -> list[int]:
    """A file's size, inode and times, which change whenever it does. Empty if it does not exist."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def _contents(folder: Path) -> dict[str, str]:
    """A fingerprint of each file, to detect damage: its hash, or its date if it is large."""
    marks = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            status = path.stat()
            small = status.st_size <= _HASHED_BYTES
            mark = hashlib.sha256(path.read_bytes()).hexdigest() if small else status.st_mtime_ns
            marks[str(path.relative_to(folder))] = f"{status.st_size} {status.st_mode} {mark}"
    if not marks and not folder.is_dir():
        raise FileNotFoundError(folder)
    return marks


def _digest(key: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256(__version__.encode())
    for part in key:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    return digest.hexdigest()[:32]


def _location() -> Path:
    if chosen := os.environ.get("NORMCHECK_CACHE_DIR"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("normcheck")


def _usable(root: Path) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    if not os.access(root, os.W_OK) or shutil.disk_usage(root).free < _LEAST_FREE_BYTES:
        raise OSError(f"{root} has no place for a build")
    return root


def _size_limit() -> int:
    text = os.environ.get("NORMCHECK_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise UsageError(f"NORMCHECK_CACHE_MB is {text!r}. Set it to a whole number of megabytes.")
    return int(text)
