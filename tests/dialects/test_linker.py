"""Repeats, early records, rewinds and second writers, whatever the dialect."""

from dialects import Assistant, Draft, Link, System, ToolCall, ToolResult, TurnEnd, User
from dialects.ancestry import LONGEST_LEAD
from dialects.changes import Flaw, Rebranch
from dialects.events import Event, Origin
from dialects.linker import Linker


def link(*records):
    """The ids of the live events, and the code and line of each flaw that stands."""
    linker = Linker()
    channel = linker.channel()
    for line, (head, *bodies) in enumerate(records, 1):
        linker.feed(
            channel, [head, *(body if type(body) is Draft else Draft(body) for body in bodies)], Origin("", line)
        )
    live, flaws = {}, []
    for change in linker.drain():
        if type(change) is Event:
            live[change.offset] = True
        elif type(change) is Rebranch:
            live.update(dict.fromkeys(change.offsets, not change.abandoned))
        elif type(change) is Flaw:
            flaws = [flaw for flaw in flaws if flaw is not change.corrects] + [change] * (not change.withdrawn)
    ids = [linker.ids[offset] for offset in live if live[offset] and "#" not in linker.ids[offset]]
    return ids, [(flaw.code, flaw.origin.line) for flaw in flaws]


def record(own, parent, *bodies, **flags):
    return Link(own, parent, **{"branches": True} | flags), *bodies


def early(own, parent, *bodies):
    return record(own, parent, *bodies, branches=False, may_be_early=True)


ASK = record("ask", None, User("Count the jars."))
CALL = record("call", "ask", ToolCall("c", "ls"))
RESULT = early("result", "call", ToolResult("c", True))
REPLY = record("reply", "result", Assistant("Nine."))


def test_only_the_same_fingerprint_makes_a_repeat():
    notes = [record("note", None, System("x"), branches=False, fingerprint=time) for time in (1, 2, 1)]

    assert link(*notes) == (["note", "note~1"], [("duplicate-record", 3)])


def test_an_early_record_follows_its_parent():
    assert link(ASK, RESULT, CALL, REPLY) == (["ask", "call", "result", "reply"], [])


def test_early_records_come_in_any_order():
    note = early("note", "result", System("x"))
    reply = record("reply", "note", Assistant("Nine."))

    for middle in ([note, RESULT, CALL], [RESULT, note, CALL], [note, CALL, RESULT], [CALL, note, RESULT]):
        assert link(ASK, *middle, reply) == (["ask", "call", "result", "note", "reply"], [])


def test_an_early_record_whose_parent_is_lost_still_shows():
    assert link(ASK, RESULT, REPLY) == (["ask", "result", "reply"], [("broken-link", 2)])


def test_the_end_of_a_turn_ends_the_wait_for_a_parent():
    end = record("end", "ask", TurnEnd(), branches=False)

    assert link(ASK, RESULT, end) == (["ask", "result", "end"], [("broken-link", 2)])


def test_a_parent_that_comes_much_later_is_disorder():
    filler = [record(f"f{n}", None, branches=False) for n in range(LONGEST_LEAD + 1)]

    assert link(ASK, RESULT, *filler, CALL)[1] == [("out-of-order", 2)]


def turn(name, parent, **flags):
    return record(name, parent, User(name), **flags), record(f"{name}!", name, Assistant("Done."), **flags)


def test_interleaved_work_is_one_second_writer():
    (a, a_reply), (b, b_reply) = turn("a", "ask"), turn("b", "ask")

    ids, flaws = link(ASK, a, b, a_reply, b_reply, *turn("c", "a!"))

    assert (ids, flaws) == (["ask", "a", "a!", "c", "c!"], [("concurrent-writers", 3)])


def test_a_return_to_a_branch_is_a_second_writer_only_where_the_harness_offers_none():
    def flaws(**flags):
        return link(ASK, *turn("a", "ask", **flags), *turn("b", "ask", **flags), *turn("c", "a!", **flags))[1]

    assert (flaws(), flaws(one_way=True)) == ([], [("concurrent-writers", 4)])


def alternating(rounds):
    """Two writers that go on from the first prompt, and take turns."""
    records = [ASK, *turn("a0", "ask"), *turn("b0", "ask")]
    for number in range(1, rounds):
        records += [*turn(f"a{number}", f"a{number - 1}!"), *turn(f"b{number}", f"b{number - 1}!")]
    return records


def test_writers_that_take_turns_end_on_the_branch_that_was_written_last():
    ids, _ = link(*alternating(200))

    assert ids == ["ask", *(name for number in range(200) for name in (f"b{number}", f"b{number}!"))]


def test_past_the_limit_on_changes_of_branch_there_is_one_flaw_and_reading_goes_on():
    ids, flaws = link(*alternating(2000))

    [(code, line)] = flaws
    assert code == "concurrent-writers" and 800 < line < 2000
    assert {"b1999", "b1999!"} <= set(ids)
    assert link(*alternating(2000), *turn("c", "b1999!"))[0] == [*ids, "c", "c!"]


def test_a_rewind_takes_back_subagents_at_every_depth():
    child = Draft(ToolCall("d", "agent"), id="child", thread="one", cause="c")
    grandchild = Draft(Assistant("Hi."), id="grandchild", thread="two", cause="d")
    work = [ASK, (*CALL, child, grandchild), *turn("b", "ask")]

    assert link(*work)[0] == ["ask", "b", "b!"]
    assert link(*work, record("back", "call"))[0] == ["ask", "call", "child", "grandchild"]
