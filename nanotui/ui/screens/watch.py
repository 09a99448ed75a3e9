"""The screen of `nanotui watch`."""

from __future__ import annotations

from nanotui.catalog.live import LiveCatalog
from nanotui.settings import Settings
from nanotui.ui.controls.alerts import Alerts
from nanotui.ui.controls.marks import MarkKeys
from nanotui.ui.controls.panes import AnswerKey
from nanotui.ui.controls.session import StartReport
from nanotui.ui.models.browser import Browser
from nanotui.ui.models.recording import Recording
from nanotui.ui.models.session_list import SessionList
from nanotui.ui.panels.sessions import Sessions
from nanotui.ui.parts import Parts
from nanotui.ui.screens.frame import Frame
from nanotui.ui.screens.recorded import RECORDING_PARTS

LIST_PARTS: Parts = (Sessions, MarkKeys, Alerts, AnswerKey)


class WatchScreen(Frame):
    """The list of sessions beside the selected one."""

    PARTS = (*LIST_PARTS, *RECORDING_PARTS)

    def __init__(self, settings: Settings, catalog: LiveCatalog, sessions: SessionList) -> None:
        super().__init__()
        self.recording = Recording(self, settings)
        self.browser = Browser(self, catalog, sessions, self.recording)
        self.add(LIST_PARTS, self.browser)
        self.add((*RECORDING_PARTS, StartReport), self.recording)

    def on_mount(self) -> None:
        self.browser.start()

    async def ready(self) -> None:
        # Each step through the list opens a session, and the next step does not need it.
        if not isinstance(self.current, Sessions):
            await self.recording.opened()
