"""Driving the app with Textual's pilot, and reading what it draws."""

import asyncio
from contextlib import asynccontextmanager

from nanotui.catalog.live import LiveCatalog
from nanotui.settings import load_settings
from nanotui.ui.app import Nanotui
from nanotui.ui.screens.watch import WatchScreen

WIDE, NARROW = (160, 50), (80, 24)
_PATIENCE = 60


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    def pane(self, name):
        region = self.app.screen.query_one(f"#{name}").region
        strips = self.app.screen._compositor.render_strips()[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text for strip in strips)

    async def until(self, condition):
        try:
            async with asyncio.timeout(_PATIENCE):
                while not condition():
                    await self.pilot.pause(0.02)
        except TimeoutError:
            raise AssertionError(f"it never came:\n{self.text}") from None

    async def sees(self, text, pane=None):
        await self.until(lambda: text in (self.pane(pane) if pane else self.text))

    async def loses(self, text, pane=None):
        await self.until(lambda: text not in (self.pane(pane) if pane else self.text))

    async def is_on(self, text):
        await self.until(lambda: any("▌" in line and text in line for line in self.pane("tree").split("\n")))

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y))


@asynccontextmanager
async def running(first_screen, size=WIDE):
    settings = load_settings()
    async with Nanotui(settings, lambda: first_screen(settings)).run_test(size=size, notifications=True) as pilot:
        yield Driver(pilot)


def watching(*roots, size=WIDE):
    return running(lambda settings: WatchScreen(settings, LiveCatalog(list(roots))), size)
