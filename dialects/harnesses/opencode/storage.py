"""One session's rows, from the database, from the older folder of JSON files, or from an export.

Whatever the source, each record has its ids under the export's names, and its kind under `ROW`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from dialects.events import Json
from dialects.store import Row, Store
from dialects.values import mapping, objects, string

ROW, WRITTEN = "row", "rowWritten"
TABLES = frozenset({"session", "message", "part"})
# A message is stored ahead of its parts but finished after them, so it comes again as END. REVERT comes last.
SESSION, MESSAGE, PART, END, REVERT = "session", "message", "part", "end", "revert"

_ID = re.compile(r"[\w-]+")
_PAGE = 32
_TOP_LEVEL = "SELECT id FROM session WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session) ORDER BY id"
_SESSION = "SELECT directory, title, version, revert, time_created, time_updated FROM session WHERE id = ?"
_MESSAGES = (
    "SELECT time_created, id, CAST(data AS BLOB) FROM message WHERE session_id = ? AND (time_created, id) > (?, ?)"
    " ORDER BY time_created, id LIMIT ?"
)
_PARTS = (
    "SELECT message_id, id, time_created, CAST(data AS BLOB) FROM part"
    f" WHERE message_id IN ({', '.join('?' * _PAGE)}) ORDER BY message_id, id"
)


class _Stored(NamedTuple):
    id: str
    data: Json | bytes
    written: object = None


_Messages = Iterable[tuple[_Stored, list[_Stored]]]


def is_database(path: Path, store: Store) -> bool:
    try:
        # Asking takes a brief lock, which the older storage's files are spared.
        return path.suffix != ".json" and bool(store.query(path, "SELECT 1 FROM sqlite_master LIMIT 1"))
    except OSError as error:
        # One that is merely busy must not pass for another kind of file.
        if "not a database" in str(error):
            return False
        raise


def top_level_sessions(database: Path, store: Store) -> list[str]:
    return [key for (key,) in store.query(database, _TOP_LEVEL) if string(key)]


def database_rows(database: Path, store: Store, session_id: str) -> Iterator[Row]:
    for directory, title, version, revert, created, updated in store.query(database, _SESSION, (session_id,)):
        info = {"id": session_id, "directory": string(directory), "title": string(title), "version": string(version)}
        times = {name: time for name, time in (("created", created), ("updated", updated)) if isinstance(time, int)}
        yield from _rows(info | {"time": times, "revert": _parsed(revert)}, _in_database(database, store, session_id))


def document_rows(document: Json, path: Path, store: Store) -> Iterator[Row]:
    if not is_export(document):
        return _rows(document, _in_files(path.absolute().parent.parent.parent, store, document["id"]))
    messages = (
        (
            _Stored(str(info.get("id")), info),
            [_Stored(str(part.get("id")), part) for part in objects(entry.get("parts"))],
        )
        for entry in objects(document["messages"])
        if (info := mapping(entry.get("info")))
    )
    return _rows(document["info"] | {"exported": True}, messages)


def is_export(document: Json) -> bool:
    return has_id(mapping(document.get("info")), "ses_") and isinstance(document.get("messages"), list)


def has_id(record: Json, prefix: str) -> bool:
    return (string(record.get("id")) or "").startswith(prefix)


def sibling_session(path: Path, store: Store, session_id: str) -> Json | None:
    return store.document(path.with_name(f"{session_id}.json")) if _ID.fullmatch(session_id) else None


def _in_database(database: Path, store: Store, session_id: str) -> _Messages:
    """A page at a time, so that a long session is never in memory whole."""
    after: tuple[Any, ...] = (-1, "")
    while page := store.query(database, _MESSAGES, (session_id, *after, _PAGE)):
        ids = [message_id for _, message_id, _ in page]
        parts: dict[str, list[_Stored]] = {}
        for message_id, part_id, written, data in store.query(database, _PARTS, ids + [None] * (_PAGE - len(ids))):
            parts.setdefault(message_id, []).append(_Stored(str(part_id), data or b"", written))
        for _, message_id, data in page:
            yield _Stored(str(message_id), data or b""), parts.get(message_id, [])
        after = page[-1][:2]


def _in_files(storage: Path, store: Store, session_id: str) -> _Messages:
    def stored(kind: str, owner: str) -> Iterator[_Stored]:
        paths = store.children(storage / kind / owner) if _ID.fullmatch(owner) else ()
        return (_Stored(path.stem, store.read(path) or b"") for path in paths if path.suffix == ".json")

    return ((message, list(stored("part", message.id))) for message in stored("message", session_id))


def _rows(session: Json, messages: _Messages) -> Iterator[Row]:
    yield Row(SESSION, session, {ROW: SESSION})
    for message, parts in messages:
        info = _parsed(message.data)
        ended = info.get("role") == "assistant" and (info.get("error") or mapping(info.get("time")).get("completed"))
        yield Row(message.id, message.data, {ROW: MESSAGE, "id": message.id})
        for part in parts if ended else _in_order_so_far(parts):
            yield Row(part.id, part.data, {ROW: PART, "id": part.id, "messageID": message.id, WRITTEN: part.written})
        if ended:
            yield Row(f"{END}:{message.id}", info, {ROW: END, "id": message.id})
    revert = mapping(session.get("revert"))
    if target := string(revert.get("partID")) or string(revert.get("messageID")):
        yield Row(f"{REVERT}:{target}", revert, {ROW: REVERT, "id": target})


def _in_order_so_far(parts: list[_Stored]) -> Iterator[_Stored]:
    """Text is stored empty and filled in when it ends. It must not be overtaken by a call that is yet to run."""
    unfilled = False
    for part in parts:
        data = _parsed(part.data)
        time = mapping(data.get("time"))
        if data.get("type") in ("text", "reasoning") and data.get("text") == "" and "end" not in time:
            unfilled = True
        elif not (unfilled and mapping(data.get("state")).get("status") == "pending"):
            yield part


def _parsed(data: object) -> Json:
    """Empty for what is damaged, which is reported where the row is read."""
    if not isinstance(data, str | bytes):
        return mapping(data)
    text = data if isinstance(data, str) else data.decode("utf-8-sig", "replace")
    try:
        return mapping(orjson.loads(text))
    except orjson.JSONDecodeError:
        return {}
