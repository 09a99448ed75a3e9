"""Run markers. A teardown cannot report that it never ran, so each run leaves a record for a later one to read."""

from nanotui.runs.casualties import Report, list_runs, report_casualties
from nanotui.runs.marker import Marker, Resumed
from nanotui.runs.run import Run

__all__ = ["Marker", "Report", "Resumed", "Run", "list_runs", "report_casualties"]
