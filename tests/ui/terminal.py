"""The real command on a real pseudo-terminal."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

ENTER_APP_SCREEN, LEAVE_APP_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"
_PATIENCE = 60


class Terminal:
    def __init__(self, *args, stdin=None, command=(sys.executable, "-m", "nanotui"), **environment):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 120, 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        self.output = b""
        self._screen = pyte.Screen(120, 30)
        self._stream = pyte.ByteStream(self._screen)
        self.process = subprocess.Popen(
            [*command, *map(str, args)],
            stdin=self.slave if stdin is None else stdin,
            stdout=self.slave,
            stderr=self.slave,
            env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "30"} | environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    @property
    def text(self):
        return "\n".join(self._screen.display)

    @property
    def restored(self):
        left = self.output.rfind(LEAVE_APP_SCREEN) > self.output.rfind(ENTER_APP_SCREEN)
        return left and termios.tcgetattr(self.slave) == self.modes

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"it never came:\n{self.text}"
            self._read(0.05)

    def sees(self, text):
        self.until(lambda: text in self.text)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None)
        self._read(0)
        return self.process.returncode

    def _read(self, wait):
        while select.select([self.master], [], [], wait)[0]:
            data, wait = os.read(self.master, 1 << 16), 0
            self.output += data
            self._stream.feed(data)
