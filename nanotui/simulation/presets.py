"""Fault tables modelled on real failures."""

from __future__ import annotations

from nanotui.simulation.faults import Fault

DEFAULT_PRESET = "default"
DEFAULT_SEED = 1

PRESETS: dict[str, tuple[Fault, ...]] = {
    DEFAULT_PRESET: (
        Fault("tool-result", "error", 0.15, detail="the tool's process was killed"),
        Fault("tool-result", "drop", 0.2, detail="the connection closed before the result was sent"),
        Fault("tool-result", "delay", 0.15, 3, "the result waited in a full buffer"),
        Fault("tool-call", "reorder", 0.15, detail="two writers raced for the log"),
    ),
    "flaky-tools": (
        Fault("tool-result", "error", 0.2, detail="the tool failed for no lasting reason"),
        Fault("tool-result", "drop", 0.05, detail="the tool hung and never answered"),
    ),
    "lossy-stream": tuple(
        Fault(point, "drop", 0.08, detail="lost while the stream reconnected")
        for point in ("assistant", "reasoning", "tool-call", "tool-result", "usage", "turn-end")
    ),
    "slow-results": (
        Fault("tool-result", "delay", 0.05, 12, "the tool ran on in the background"),
        Fault("tool-result", "delay", 0.3, 3, "the tool was slow to answer"),
    ),
    "crash-mid-write": (Fault("record", "error", 0.05, detail="the writer died in the middle of the line"),),
    "lost-lines": (Fault("record", "drop", 0.05, detail="the line never reached the disk"),),
}
