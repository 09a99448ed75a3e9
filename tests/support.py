"""Small helpers for writing transcripts and reading them back."""

import json

from dialects import event_to_json
from nanotui.catalog.lookup import session_in_file
from nanotui.session.findings import CODES
from nanotui.session.recording import Recording


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(records))
    return path


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def load(path):
    return Recording(session_in_file(path)).load()


def events_of(recording):
    return [event_to_json(event) for event in recording.session]


def codes_of(recording):
    return [finding.code for finding in recording.findings()]


def damage_of(recording):
    return {code for code in codes_of(recording) if CODES[code].damage}
