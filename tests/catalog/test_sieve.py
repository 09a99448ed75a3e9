"""A search skips sessions by their raw bytes, and must still find whatever a reading of them all would."""

import json
import random
import unicodedata
from itertools import pairwise

import pytest

from nanotui.catalog import search as searching
from nanotui.catalog.catalog import scanned
from nanotui.catalog.query import parse_query
from nanotui.catalog.sieve import may_hold
from nanotui.session.searching import folded, searchable_text
from nanotui.session.view import View
from nanotui.sources.chunks import CHUNK_SIZE, zstd
from tests.claude import Claude
from tests.dialects import conversation as c
from tests.support import jsonl, load, write_jsonl


def hits(root, text):
    catalog = scanned([root])
    search = searching.Search(parse_query(text), catalog.summaries(), catalog.parts(), catalog.roots)
    list(search.steps())
    assert search.unreadable == {}
    return search.hits


def passes(blocks, word, *, in_pieces=False):
    def answer():
        yield (yield from may_hold(blocks, [folded(word)], in_pieces=in_pieces))

    return list(answer())[-1]


@pytest.mark.parametrize("seed", range(5))
def test_no_way_of_writing_a_word_hides_it(seed):
    rng = random.Random(seed)
    for _ in range(300):
        word = "".join(rng.choices("abS7ßẞſ\u212aİﬁéÅ\u212bΣςЖ合𠀋한", k=rng.randrange(1, 9)))
        text = rng.choice(["", "\\", '"', "\\u", "😀 "]) + unicodedata.normalize(rng.choice(["NFC", "NFD"]), word)
        for _ in range(rng.randrange(1, 4)):
            text = json.dumps(text, ensure_ascii=rng.random() < 0.5)

        assert passes([rng.randbytes(20) + text.encode()], word), text


@pytest.mark.parametrize("seed", range(5))
def test_no_way_of_streaming_a_word_hides_it(seed):
    rng = random.Random(seed)
    text = "the Straße to 合計 is long"
    for _ in range(100):
        cuts = [0, *sorted(rng.sample(range(1, len(text)), rng.randrange(1, 20))), len(text)]
        lines = [json.dumps({"delta": text[a:b]}).encode() + b"\n" for a, b in pairwise(cuts)]

        for blocks in (lines, [b"".join(lines)]):
            assert passes(blocks, "straße", in_pieces=True)
            assert passes(blocks, "合計", in_pieces=True)
            assert not passes(blocks, "longways", in_pieces=True)


@pytest.mark.parametrize("harness", c.HARNESSES)
def test_every_word_of_every_dialect_is_found(home, harness):
    session = load(c.fixture_for(harness).write(home))
    words = {word for event in session.log for word in searchable_text(event.body).replace('"', " ").split()}

    assert [word for word in sorted(words) if not hits(home, f'"{word}"')] == []


@pytest.mark.parametrize("harness", c.HARNESSES)
def test_a_session_without_the_word_is_not_parsed(home, harness, monkeypatch):
    c.fixture_for(harness).write(home)
    monkeypatch.delattr(searching, "find_passage")

    assert hits(home, "zqxjv") == []


def test_words_that_the_dialect_adds_are_found(home):
    pdf = {"type": "file", "mimeType": "application/pdf"}
    claude = Claude().prompt("Go").call("c1", command="cat a").result("c1", [pdf])
    assert b"document" not in claude.write(home).read_bytes()

    assert len(hits(home, "[document]")) == 1


def test_a_word_on_the_edge_of_a_block_is_found(home):
    Claude().prompt("Go").shell("make", " " * (CHUNK_SIZE - 2000) + "".join(f"w{n}x " for n in range(600))).write(home)

    assert all(hits(home, f"w{n}x") for n in range(0, 600, 7))


@pytest.mark.parametrize("damage", [b"", b"\x28\xb5\x2f\xfd garbled"])
def test_a_compressed_file_is_searched(home, damage):
    first, *rest = Claude().prompt("Go").shell("make", "wombat" * 50).records
    frames = zstd.compress(jsonl([first])), damage, zstd.compress(jsonl(rest))
    (home / "one.jsonl.zst").write_bytes(b"".join(frames))

    assert len(hits(home, "batwombatwom")) == 1


@pytest.mark.parametrize("place", ["one/subagents", "."])
@pytest.mark.parametrize("named", [False, True])
def test_a_subagent_from_the_middle_of_a_long_session_is_searched(home, place, named):
    claude = Claude("one").prompt("Go").shell("make", "x" * 50_000).call("c1", "Task", prompt="Look")
    claude.result("c1", "Looked").records[-1]["toolUseResult"] = {"agentId": "a1"}
    path = claude.shell("make", "x" * 50_000).reply("Done").prompt("Thanks").reply("Welcome").write(home)
    agent = Claude("one").prompt("Look").reply("A wombat")
    records = [record | {"isSidechain": True, "agentId": "a1"} for record in agent.records]
    write_jsonl(path.parent / place / "agent-a1.jsonl", records)

    assert [hit.snippet for hit in hits(path if named else home, "wombat")] == ["A wombat"]


@pytest.mark.parametrize(
    ("typed", "found"), [("STRASSE", True), ("cafe\u0301", True), ("not found", True), ("command", False)]
)
def test_a_session_and_the_list_find_the_same(home, typed, found):
    session = load(Claude().prompt("Go").shell("make", "Straße café not\nfound").write(home))
    view = View(session.log, following=False)
    view.extend()

    list(view.search(typed))

    in_session = [session.log[view.outline.offset(node)].id for node in view.matches]
    assert in_session == [hit.event_id for hit in hits(home, f'"{typed}"')]
    assert bool(in_session) == found
