"""Keys and clicks, handled one at a time and in the order they came."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from textual import events
from textual.errors import NoWidget
from textual.screen import Screen
from textual.widget import Widget

from nanotui.ui.actions import QUIT, Action, handlers_of
from nanotui.ui.keys import Keymap
from nanotui.ui.widgets.canvas import Canvas
from nanotui.ui.widgets.field import Field

if TYPE_CHECKING:
    from nanotui.ui.app import Nanotui
    from nanotui.ui.dialogs.dialog import Dialog

T = TypeVar("T")

# What is left of an async handler once it has been called.
Flow = Coroutine[Any, Any, object]

_DOUBLE_CLICK_SECONDS = 0.5


class Receiver(Protocol):
    """What a screen or a dialog offers to the queue."""

    @property
    def keymap(self) -> Keymap: ...

    @property
    def field(self) -> Field | None:
        """The line that is being typed, which is offered each key first."""

    async def ready(self) -> None:
        """Wait a moment, if what the next input is meant for is about to be there."""

    def owners(self) -> Iterable[tuple[object, bool]]:
        """Who is offered an action, in order, each with whether it has the focus."""

    def shortcuts(self) -> Mapping[Action, Callable[[], None]]:
        """The actions that go straight to a panel, whether or not it is shown."""

    def other_key(self, event: events.Key) -> None:
        """A key that no action took."""

    def pressed(self, widget: Widget) -> None:
        """A mouse button went down on `widget`, which hears of it next."""

    def redraw(self) -> None: ...


class InputQueue:
    """The one way from the terminal to the screens.

    Textual would hand each key to a widget's own queue, so in a burst a key could reach a dialog that has closed, or
    miss one that is about to open. Here an input waits until the one before it has had its whole effect: a new screen
    is laid out, and an async handler has ended, asked a question or called `let_go`.
    """

    def __init__(self, app: Nanotui) -> None:
        self._app = app
        # When the person last pressed a key or used the mouse, on the monotonic clock.
        self.last_input_at = 0.0
        # A callable in the queue gives a task its turn.
        self._waiting: asyncio.Queue[events.Event | Callable[[], None]] = asyncio.Queue()
        # The task that input is waiting for.
        self._holder: asyncio.Task[object] | None = None
        self._free = asyncio.Event()
        self._free.set()
        self._layout_is_due = True
        self._dragged: Canvas | None = None
        self._last_press: tuple[events.MouseDown, Screen[Any]] | None = None

    @property
    def _receiver(self) -> Receiver:
        return cast("Receiver", self._app.screen)

    def put(self, event: events.Event) -> None:
        if isinstance(event, events.MouseMove) and not event.button:
            return
        self.last_input_at = time.monotonic()
        interrupts = isinstance(event, events.Key) and event.key == "ctrl+c" and self._holder is not None
        if interrupts and "ctrl+c" in self._receiver.keymap.keys(QUIT):
            # However slow the handler is, there is a way out.
            self._app.exit()
        else:
            self._waiting.put_nowait(event)

    async def run(self) -> None:
        while True:
            item = await self._waiting.get()
            await self._until_laid_out()
            await self._receiver.ready()
            # What has come meanwhile may need other panels.
            await self._until_laid_out()
            if self._app.return_code is not None:
                # What was typed after the key that quits must start nothing.
                return
            if isinstance(item, events.Event):
                await self._handle(item)
                self._receiver.redraw()
            else:
                item()
            await self._free.wait()
            self._waiting.task_done()
            # A long burst must not keep frames from being drawn.
            await asyncio.sleep(0)

    async def drained(self) -> None:
        """Wait until all input so far has had its effect."""
        await self._waiting.join()
        await self._until_laid_out()

    def await_layout(self) -> None:
        """The next input must wait until the screen has been laid out again."""
        self._layout_is_due = True

    def discard(self) -> None:
        """Forget what was typed ahead. It was meant for a program that has had the terminal since."""
        for _ in range(self._waiting.qsize()):
            item = self._waiting.get_nowait()
            if not isinstance(item, events.Event):
                self._waiting.put_nowait(item)
            self._waiting.task_done()

    async def ask(self, dialog: Dialog[T]) -> T | None:
        """Show a dialog, and give its answer. The keys after the answer wait for what the caller does next."""
        await self.take_turn()
        task = asyncio.current_task()
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        dialog.answered = partial(self._resume, task, answer)
        self._app.open_screen(dialog)
        self.let_go()
        return await answer

    async def take_turn(self) -> None:
        """Wait for the keys that came earlier, and make later ones wait for the calling task."""
        task = asyncio.current_task()
        if task is not self._holder:
            turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._waiting.put_nowait(partial(self._resume, task, turn, None))
            await turn

    def let_go(self) -> None:
        """Let input through while the calling task goes on with something slow."""
        self._release(asyncio.current_task())

    def perform(self, actions: Collection[Action]) -> Flow | bool:
        """Call the first handler that takes one of `actions`. False if none does."""
        for owner, has_focus in self._receiver.owners():
            for handler in handlers_of(type(owner)):
                if handler.action in actions and (has_focus or handler.anywhere):
                    outcome = getattr(owner, handler.method)()
                    if outcome is not False:
                        return outcome if asyncio.iscoroutine(outcome) else True
        for action, go in self._receiver.shortcuts().items():
            if action in actions:
                go()
                return True
        return False

    def _start(self, actions: Collection[Action]) -> bool:
        outcome = self.perform(actions)
        if isinstance(outcome, bool):
            return outcome
        self._hold(self._app.jobs.start(outcome))
        return True

    def _resume(self, task: asyncio.Task[object] | None, answer: asyncio.Future[T], value: T) -> None:
        if not answer.cancelled():
            self._hold(task)
            answer.set_result(value)

    def _hold(self, task: asyncio.Task[object] | None) -> None:
        assert task is not None
        self._holder = task
        self._free.clear()
        task.add_done_callback(self._release)

    def _release(self, task: asyncio.Task[object] | None) -> None:
        if task is self._holder:
            self._holder = None
            self._free.set()
            if self._app.is_running:
                self._receiver.redraw()

    async def _until_laid_out(self) -> None:
        while self._layout_is_due:
            self._layout_is_due = False
            await self._app.laid_out()

    async def _handle(self, event: events.Event) -> None:
        receiver = self._receiver
        if isinstance(event, events.MouseEvent):
            await self._handle_mouse(event)
        elif receiver.field is not None and await receiver.field.take(event):
            return
        elif isinstance(event, events.Key) and not self._start(receiver.keymap.actions_for(event)):
            receiver.other_key(event)

    async def _handle_mouse(self, event: events.MouseEvent) -> None:
        if self._dragged is not None and isinstance(event, events.MouseMove):
            self._dragged.drag(event)
            return
        self._dragged = None
        try:
            widget, _ = self._app.screen.get_widget_at(event.x, event.y)
        except NoWidget:
            return
        if isinstance(event, events.MouseDown):
            if self._is_leftover(event):
                return
            self._receiver.pressed(widget)
        if not isinstance(widget, Canvas):
            if not isinstance(widget, Screen):
                await self._app.leave_to_textual(event)
        elif not isinstance(event, events.MouseDown):
            widget.wheel(event)
        elif widget.grabs(event):
            self._dragged = widget
        elif action := widget.click(event):
            self._start([action])

    def _is_leftover(self, press: events.MouseDown) -> bool:
        """Whether this is the second half of a double click whose first half opened or closed a dialog."""
        last = self._last_press
        self._last_press = (press, self._app.screen)
        if last is None:
            return False
        earlier, screen = last
        is_double = earlier.offset == press.offset and press.time - earlier.time < _DOUBLE_CLICK_SECONDS
        return is_double and screen is not self._app.screen
