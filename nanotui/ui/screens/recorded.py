"""The screen of `nanotui replay`."""

from __future__ import annotations

from nanotui.settings import Settings
from nanotui.sources.recognition import Address
from nanotui.ui.controls.panes import JumpKey
from nanotui.ui.controls.session import SessionKeys
from nanotui.ui.models.recording import Recording
from nanotui.ui.parts import Parts
from nanotui.ui.screens.frame import Frame
from nanotui.ui.screens.replay import REPLAY_PARTS

# The parts of every screen that shows a real transcript.
RECORDING_PARTS: Parts = (
    *REPLAY_PARTS,
    SessionKeys,
    JumpKey,
)


class RecordedScreen(Frame):
    """One recorded session, from its start."""

    PARTS = RECORDING_PARTS

    def __init__(self, settings: Settings, address: Address) -> None:
        super().__init__()
        self.recording = Recording(self, settings)
        self.add(RECORDING_PARTS, self.recording)
        self._address = address

    def on_mount(self) -> None:
        self.recording.open(self._address, following=False)

    async def ready(self) -> None:
        await self.recording.opened()
