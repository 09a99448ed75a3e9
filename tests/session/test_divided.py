"""A large transcript is judged in stretches, which must never show in the result."""

import json
import os
import random
from datetime import timedelta

import pytest

from nanotui.catalog.lookup import session_in_file
from nanotui.session.divided import STRETCH_BYTES, Seam, Stretch, divide, join, read_stretch
from nanotui.session.recording import Recording
from nanotui.sources.chunks import zstd
from tests.claude import Claude
from tests.support import json_lines, jsonl, write_jsonl

TURNS = 6


def _any_record(claude, rng):
    return rng.choice([record for record in claude.records if "uuid" in record])


def _rewind(claude, rng, home):
    claude.tip = rng.choice([None, claude.records[-1].get("parentUuid"), _any_record(claude, rng)["uuid"]])
    claude.prompt("Try again")


def _subagent(claude, rng, home):
    agent, call = rng.choice(["a", "b", "c"]), f"task{len(claude.records)}"
    child = Claude(start=claude.now, isSidechain=True, agentId=agent).prompt("Look").shell("ls", exit_code=1)
    child.reply("Seen", after=rng.choice([1, 900]))
    path = write_jsonl(claude.write(home).with_suffix("") / f"subagents/agent-{agent}.jsonl", child.records)
    path.write_bytes(path.read_bytes()[: rng.choice([None, -9])])
    claude.call(call, "Agent", prompt="Look").result(call, toolUseResult={"agentId": agent})


def _wait(claude, rng, home):
    claude.now += timedelta(seconds=rng.choice([400, -400]))


def _failures(claude, rng, home):
    for _ in range(rng.randint(1, 3)):
        claude.shell("make", exit_code=2)


def _title(claude, rng, home):
    kind = rng.choice(["ai", "custom"])
    claude.records.append({"type": f"{kind}-title", f"{kind}Title": f"Title {rng.random()}"})


MISHAPS = [
    _rewind,
    _subagent,
    _wait,
    _failures,
    _failures,
    lambda claude, rng, home: claude.model_error(),
    lambda claude, rng, home: claude.prompt("[Request interrupted by user]"),
    lambda claude, rng, home: claude.call(f"stray{rng.randrange(2)}", command="sleep 9"),
    lambda claude, rng, home: claude.result(f"stray{rng.randrange(2)}"),
    lambda claude, rng, home: claude.records.append(_any_record(claude, rng)),
    _title,
    lambda claude, rng, home: claude.records.append({"type": "system", "subtype": "api_error"}),
    lambda claude, rng, home: claude.add("novelty"),
    lambda claude, rng, home: claude.add("system", subtype="compact_boundary").prompt("So far", isCompactSummary=True),
    lambda claude, rng, home: claude.envelope.update(cwd="/work/elsewhere", version="2.0.50"),
]
DAMAGE = [
    lambda lines, at, rng: lines.pop(at),
    lambda lines, at, rng: lines.insert(at, b"\0\0\0\n"),
    lambda lines, at, rng: lines.insert(at, b"\r\n"),
    lambda lines, at, rng: lines.insert(at, b"\0" + lines.pop(at)),
    lambda lines, at, rng: lines.insert(at, lines.pop(at)[:-20]),
    lambda lines, at, rng: lines.insert(at + 1, lines.pop(at)),
    lambda lines, at, rng: lines.insert(rng.randrange(1, len(lines)), lines.pop(at)),
    lambda lines, at, rng: lines.append(lines.pop()[:-20]),
]


def _eventful(seed, home):
    rng, claude = random.Random(seed), Claude()
    # A few kinds at a time, so that two of a kind often lie on either side of a seam.
    mishaps = rng.sample(MISHAPS, 3)
    for turn in range(TURNS):
        claude.prompt(f"Task {turn}")
        for _ in range(2):
            if rng.random() < 0.5:
                rng.choice(mishaps)(claude, rng, home)
            elif rng.random() < 0.7:
                claude.shell("ls")
        if rng.random() < 0.8:
            claude.reply("Done")
    lines = [jsonl([record]) for record in claude.records]
    for _ in range(rng.randrange(3)):
        rng.choice(DAMAGE)(lines, rng.randrange(1, len(lines)), rng)
    (path := claude.write(home)).write_bytes(b"".join(lines))
    return path, lines


def _judgement(recording):
    session = recording.session
    findings = [(finding.to_json(None), finding.position, finding.harm) for finding in recording.findings()]
    ending = session.ending(recording.facts)
    return findings, ending, recording.title, recording.facts.cwd, session.skipped_counts, session.abandoned


def _every_cut(address, lines):
    """At each prompt, whether or not that is a good place."""
    start, tip = 0, None
    for line in lines:
        if tip and b'"content": "T' in line:
            seam = Seam(start, tip)
            yield [Stretch(address, None, seam), Stretch(address, seam, None)]
        start += len(line)
        tip = line.partition(b'"uuid": "')[2].partition(b'"')[0].decode() or tip


@pytest.mark.parametrize("seeds", [range(first, first + 100) for first in range(0, 400, 100)], ids=str)
def test_stretches_are_joined_only_if_they_give_what_one_reading_gives(tmp_path, seeds):
    joined = refused = 0
    for seed in seeds:
        path, lines = _eventful(seed, tmp_path / str(seed))
        address = session_in_file(path)
        whole = _judgement(Recording(address, payloads=None).load())

        for stretches in filter(None, [divide(address, 2), divide(address, 4), *_every_cut(address, lines)]):
            recording = join(stretches, map(read_stretch, reversed(stretches)))
            joined, refused = joined + bool(recording), refused + (not recording)
            assert recording is None or _judgement(recording) == whole, (seed, stretches)

    assert min(joined, refused) > len(seeds)


def _work_goes_on(claude, home):
    yield claude.call("open", command="sleep 9")
    claude.reply("Still here").model_error()


def _a_prompt_is_taken_back(claude, home):
    yield claude.response({"type": "text", "text": "Done"}, stop=None)
    tip = claude.tip
    claude.prompt("Next").tip = tip
    claude.add("attachment", attachment={})


def _the_prompt_is_damaged(claude, home):
    yield claude.call("open", command="sleep 9")
    claude.prompt("Next \ud83d")


def _a_response_goes_on(claude, home):
    yield claude.reply("Done")
    message = claude.records[-1]["message"]
    claude.prompt("Next").add("assistant", message=message).model_error()


def _a_record_with_no_event_is_repeated(claude, home):
    yield claude.add("attachment", attachment={}).add("attachment", attachment={})
    claude.prompt("Next").records.append(claude.records[-3] | {"parentUuid": claude.tip})


def _a_subagent_takes_an_id(uuid):
    def story(claude, home):
        yield claude.reply("Done")
        child = Claude(start=claude.now, isSidechain=True, agentId="a").model_error(text="API Error: 500")
        write_jsonl(claude.write(home).with_name("agent-a.jsonl"), [child.records[0] | {"uuid": uuid}])
        claude.prompt("Next").call("task", "Agent", prompt="Look").result("task", toolUseResult={"agentId": "a"})

    return story


def _a_subagent_is_asked_again(claude, home):
    yield claude.call("first", "Agent", prompt="Look").result("first", toolUseResult={"agentId": "a"})
    tip = claude.prompt("Next").tip
    claude.call("again", "Agent", prompt="Look").result("again", toolUseResult={"agentId": "a"}).tip = tip
    claude.prompt("Never mind")


@pytest.mark.parametrize(
    "story",
    [
        _work_goes_on,
        _a_prompt_is_taken_back,
        _the_prompt_is_damaged,
        _a_response_goes_on,
        _a_record_with_no_event_is_repeated,
        _a_subagent_takes_an_id("u1"),
        _a_subagent_takes_an_id("u3"),
        _a_subagent_is_asked_again,
    ],
)
def test_stretches_that_bear_on_each_other_are_not_joined(home, story):
    """Each story yields at its seam."""
    claude = Claude().prompt("Go")
    [seam] = [Seam(len(_escaped(claude.records)), claude.tip) for _ in story(claude, home)]
    (path := Claude().prompt("Go").write(home)).write_bytes(_escaped(claude.records))

    stretches = [Stretch(session_in_file(path), None, seam), Stretch(session_in_file(path), seam, None)]

    assert join(stretches, map(read_stretch, stretches)) is None


def _escaped(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _long(turns, output="ok"):
    claude = Claude()
    for turn in range(turns):
        claude.prompt(f"Task {turn}").shell("make", exit_code=2).shell("cat log", output).reply("Done")
    return claude


def test_failures_and_damage_that_stay_within_a_stretch_do_not_force_one_reading(home):
    claude = _long(40).prompt("Last").call("open", command="sleep 9")
    del claude.records[200], claude.records[20]
    (path := claude.write(home)).write_bytes(jsonl(claude.records) + b'{"parentUuid":')

    stretches = divide(session_in_file(path), 4)
    recording = join(stretches, map(read_stretch, stretches))

    codes = {finding.code for finding in recording.findings()}
    assert (len(stretches), recording.verdict().status) == (4, "unfinished")
    assert codes >= {"tool-failed", "broken-link", "unanswered-call", "unreadable-record"}


def test_records_that_are_glued_together_are_not_cut_apart(home):
    first, *glued = (jsonl([record]).strip() for record in _long(4).records)
    (path := _long(1).write(home)).write_bytes(data := first + b"\n" + b"".join(glued) + b"\n")

    seams = [stretch.since for count in range(2, 20) for stretch in divide(session_in_file(path), count)]

    assert [seam for seam in seams if seam and data[seam.start - 1] != ord("\n")] == []


def test_a_cut_amid_a_line_is_refused(home):
    claude = _long(2)
    before, after = jsonl(claude.records[:6]).strip(), jsonl(claude.records[6:])
    (path := claude.write(home)).write_bytes(before + after)
    address, seam = session_in_file(path), Seam(len(before), "u6")

    stretches = [Stretch(address, None, seam), Stretch(address, seam, None)]

    assert join(stretches, map(read_stretch, stretches)) is None


def test_a_stretch_that_was_not_read_is_not_passed_over(home):
    stretches = divide(session_in_file(_long(10).write(home)), 2)

    assert join(stretches, [read_stretch(stretches[0])]) is None


def test_a_compressed_file_is_not_divided(tmp_path):
    (path := tmp_path / "packed").write_bytes(zstd.compress(jsonl(_long(10).records)))

    assert divide(session_in_file(path), 2) == []


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux shares the work")
@pytest.mark.parametrize("rewound", [False, True])
def test_check_says_the_same_of_a_large_file_on_one_core_as_on_all(nanotui, home, rewound):
    claude = _long(34, "x" * (STRETCH_BYTES // 16))
    claude.tip = "u6" if rewound else claude.tip
    path = claude.prompt("Last").model_error().write(home)

    shared = nanotui("check", path, "--json")
    alone = nanotui("check", path, "--json", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))

    assert (shared.returncode, shared.stdout, shared.stderr) == (1, alone.stdout, "")
    assert sum(finding["abandoned"] for finding in json_lines(shared.stdout)) == (33 if rewound else 0)
