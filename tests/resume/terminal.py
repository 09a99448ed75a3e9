"""A program on a real pseudo-terminal, with its screen."""

import fcntl
import os
import select
import struct
import termios
import time
from contextlib import suppress

import psutil
import pyte

_COLUMNS, _ROWS = 140, 60


class _Screen(pyte.Screen):
    """Ignores the private sequences that pyte does not expect."""

    def select_graphic_rendition(self, *attributes, private=False):
        pass

    def report_device_status(self, mode=0, private=False):
        if not private:
            super().report_device_status(mode)


class Terminal:
    def __init__(self, command, **options):
        self._master, self.descriptor = os.openpty()
        fcntl.ioctl(self.descriptor, termios.TIOCSWINSZ, struct.pack("4H", _ROWS, _COLUMNS, 0, 0))
        self.modes_at_start = termios.tcgetattr(self.descriptor)
        self.output = b""
        self._screen = _Screen(_COLUMNS, _ROWS)
        self._screen.write_process_input = self.type
        self._stream = pyte.ByteStream(self._screen)
        self.process = psutil.Popen(
            list(map(str, command)), preexec_fn=lambda: os.login_tty(self.descriptor), **options
        )

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        with suppress(psutil.NoSuchProcess):
            for process in [*self.process.children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self.descriptor)

    @property
    def text(self):
        rows = ("".join(self._screen.buffer[y][x].data for x in range(_COLUMNS)) for y in range(_ROWS))
        return "\n".join(row.rstrip() for row in rows).strip()

    def type(self, keys):
        os.write(self._master, keys.encode())

    def read_for(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self._master], [], [], left)[0]:
            data = os.read(self._master, 65536)
            self.output += data
            self._stream.feed(data)

    def until(self, condition, timeout=90):
        """`condition` is text to appear on the screen, or a function."""
        deadline = time.monotonic() + timeout
        while not (condition() if callable(condition) else condition in self.text):
            assert time.monotonic() < deadline, f"still waiting for {condition!r}:\n{self.text}"
            self.read_for(0.05)

    def status(self):
        self.until(lambda: self.process.poll() is not None)
        self.read_for(0.05)
        return self.process.returncode
