"""Checking a dialect's signs of life against the system. Locks are observed, never taken."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from dialects.resuming import HeldLock, ProcessRecord, SignOfLife

# A process's start time is derived from the boot time, which is only known to about a second.
_CLOCK_SLACK = 2.0
# A harness writes its note as it starts. A much older process with that pid is another one.
_STARTUP_TIME = 120.0


class Processes:
    """One look at the system. Make a new one to look again."""

    def confirms(self, sign: SignOfLife) -> bool:
        return self._is_locked(sign) if isinstance(sign, HeldLock) else _is_running(sign)

    def _is_locked(self, lock: HeldLock) -> bool:
        try:
            status = lock.path.stat()
        except (OSError, ValueError):
            return False
        device = f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}" if self._locks else ""
        # On overlay and btrfs mounts the kernel lists another device than `stat` gives.
        return any(on == device or _has_open(pid, status) for on, pid in self._locks.get(status.st_ino, ()))

    @cached_property
    def _locks(self) -> dict[int, list[tuple[str, str]]]:
        """Inode, to the device and pid of each lock. Empty on a system without /proc."""
        try:
            lines = Path("/proc/locks").read_text().splitlines()
        except OSError:
            return {}
        locks: dict[int, list[tuple[str, str]]] = {}
        for line in lines:
            if "->" not in line:
                *_, pid, place, _, _ = line.split()
                device, _, inode = place.rpartition(":")
                if inode.isdecimal():
                    locks.setdefault(int(inode), []).append((device, pid))
        return locks


def _has_open(pid: str, file: os.stat_result) -> bool:
    try:
        return any(os.path.samestat(link.stat(), file) for link in Path("/proc", pid, "fd").iterdir())
    except OSError:
        return False


def _is_running(record: ProcessRecord) -> bool:
    import psutil

    try:
        process = psutil.Process(record.pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        if record.start_ticks is not None and (ticks := _start_ticks(record.pid)) is not None:
            return ticks == record.start_ticks
        if record.started is not None:
            return -_CLOCK_SLACK <= record.started - process.create_time() <= _STARTUP_TIME
        return process.create_time() <= record.path.stat().st_mtime + _CLOCK_SLACK
    except (psutil.Error, OSError, ValueError, OverflowError):
        return False


def _start_ticks(pid: int) -> int | None:
    try:
        # The name, in brackets, may hold blanks. The start time is the twentieth field after it.
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    except OSError:
        return None
