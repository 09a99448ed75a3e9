"""What was typed into a search: words, "quoted phrases" and filters."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from dialects import normalizers
from nanotui.catalog.summary import Listing
from nanotui.errors import UsageError
from nanotui.session.searching import folded, phrase_of
from nanotui.session.verdict import STATUSES

Test = Callable[[Listing], bool]

FILTERS = ("harness", "status", "dir", "since", "model", "file")
# What follows a name and `://` is the rest of a URL.
_TERM = re.compile(
    rf'(?:(?P<minus>-?)(?P<name>{"|".join(FILTERS)}):(?!//))?(?:"(?P<quoted>[^"]*)"?|(?P<bare>\S*))', re.IGNORECASE
)
_LIKE_A_FILTER = re.compile(r"-?([a-z]{3,9}):(?![/:])(.+)", re.IGNORECASE)
# Each is one slip away from a filter's name, and more likely meant as it stands.
_ORDINARY_WORDS = frozenset(
    {"air", "did", "die", "dig", "dim", "div", "fill", "fine", "fire", "five", "modal", "mode", "stats", "tile"}
)
_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?)(s|m|min|h|d|w|y)", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


@dataclass(slots=True)
class Query:
    """A parsed search. A session must hold every phrase, pass one filter of each kind, and pass no negated one."""

    # Folded. A word is a phrase too.
    phrases: list[str] = field(default_factory=list)
    # By the name of their filter.
    tests: dict[str, list[Test]] = field(default_factory=dict)
    negated_tests: list[Test] = field(default_factory=list)
    # Folded names of the files that it must have read or changed, and of those that it must not.
    files: list[str] = field(default_factory=list)
    negated_files: list[str] = field(default_factory=list)

    @property
    def needs_reading(self) -> bool:
        """Whether the rows of the list are not enough to answer it."""
        return bool(self.phrases or self.files or self.negated_files)

    @property
    def has_tests(self) -> bool:
        """Whether `admits` may refuse a row."""
        return bool(self.tests or self.negated_tests)

    def admits(self, listing: Listing) -> bool:
        if any(test(listing) for test in self.negated_tests):
            return False
        return all(any(test(listing) for test in tests) for tests in self.tests.values())


def parse_query(text: str) -> Query:
    """Raises `UsageError`. A filter may be half typed: a value is any start of a name, and none admits everything."""
    query = Query()
    for term in _TERM.finditer(text):
        name = (term["name"] or "").lower()
        value = (term["quoted"] or term["bare"] or "").strip()
        if not value:
            continue
        if not name:
            _refuse_misspelt_filter(term["bare"] or "")
            query.phrases.append(phrase_of(value))
        elif name == "file":
            files = query.negated_files if term["minus"] else query.files
            files.append(_path_part(value))
        elif term["minus"]:
            query.negated_tests.append(_test(name, value))
        else:
            query.tests.setdefault(name, []).append(_test(name, value))
    return query


def _test(name: str, value: str) -> Test:
    match name:
        case "harness":
            harnesses = _named(name, value, [normalizer.harness for normalizer in normalizers()])
            return lambda listing: listing.summary.harness in harnesses
        case "status":
            statuses = _named(name, value, list(STATUSES))
            return lambda listing: listing.verdict.status in statuses
        case "dir":
            folder = _path_part(value)
            return lambda listing: folder in folded(f"{listing.summary.facts.cwd or ''}/")
        case "model":
            models = list(filter(None, folded(value).split(",")))
            return lambda listing: any(model in folded(listing.summary.facts.model or "") for model in models)
    moment = moment_of(value, "since:")
    return lambda listing: listing.summary.recency >= moment


def _path_part(value: str) -> str:
    """A path that starts with a dot or a tilde is a whole one. Any other may be part of one."""
    if value.partition("/")[0] in (".", ".."):
        return folded(os.path.abspath(value))
    return folded(os.path.expanduser(value))


def _named(kind: str, value: str, names: list[str]) -> set[str]:
    found = set()
    for start in filter(None, value.lower().split(",")):
        exact = [name for name in names if name.lower() == start]
        fitting = exact or [name for name in names if name.lower().startswith(start)]
        if not fitting:
            raise UsageError(f"{kind}:{start} names no {kind}; choose from {', '.join(names)}")
        found.update(fitting)
    return found


def moment_of(value: str, option: str) -> float:
    """A span before now or a date, in epoch seconds. `option` is what was typed before it."""
    if span := _SPAN.fullmatch(value):
        return time.time() - float(span[1]) * _SECONDS[span[2].lower()]
    try:
        return datetime.fromisoformat(value.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{option}{value} is neither a span, such as 30m, 2d or 1w, nor a date, such as 2026-03-01"
        ) from None


def _refuse_misspelt_filter(word: str) -> None:
    term = _LIKE_A_FILTER.fullmatch(word)
    if term is None:
        return
    name = term[1].lower()
    meant = [known for known in FILTERS if _is_one_slip_from(name, known) and name not in _ORDINARY_WORDS]
    if name.startswith("sta") and term[2].lower() in STATUSES:
        meant = ["status"]
    if meant:
        raise UsageError(f"{term[1]}: is no filter; did you mean {meant[0]}:? To search for it, put it in quotes")


def _is_one_slip_from(typed: str, name: str) -> bool:
    """Whether one letter was added, dropped or mistyped, or two were swapped."""
    while typed and typed[0] == name[:1]:
        typed = typed[1:]
        name = name[1:]
    swapped = typed[1:2] + typed[:1] + typed[2:]
    return name in (typed[1:], swapped) or name[1:] in (typed, typed[1:])
