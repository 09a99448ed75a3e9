"""Sessions that a provider refuses: the record to blame, the warning before a resume, and the repair."""

import json

import pytest

from dialects import normalizer_for
from nanotui.catalog.lookup import session_in_file
from nanotui.errors import UsageError
from nanotui.resume.plan import plan_resume
from nanotui.session.session import Session
from nanotui.session.view import View
from nanotui.settings import load_settings
from tests.claude import Claude, tool_use
from tests.support import events_of, load

# A release that sends its history as it is stored.
OLD = "2.0.50"
BAD_IMAGE = "API Error: 400 Could not process image"
BAD_SIGNATURE = "API Error: 400 Invalid `signature` in `thinking` block"
EMPTY_TEXT = "API Error: 400 messages: text content blocks must be non-empty"
REPEATED_ID = "API Error: 400 tool_use ids must be unique"
DECLINED = "API Error: this request appears to violate our Usage Policy"


def text(words):
    return {"type": "text", "text": words}


def image(data):
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def thinking(seal):
    return {"type": "thinking", "thinking": "Hm.", "signature": seal}


@pytest.fixture
def claude(project):
    """Four records, with an image and a reasoning block that the provider has accepted."""
    started = Claude(cwd=project, version=OLD).prompt([text("Look"), image("FINE")])
    return started.response(thinking("first-seal"), text("Seen"), stop="end_turn").prompt("More")


def culprits(path):
    findings = load(path).findings()
    without_payloads = Session(session_in_file(path), payloads=None).load().findings()
    assert [finding.to_json(None) for finding in findings] == [finding.to_json(None) for finding in without_payloads]
    return [finding for finding in findings if finding.code == "rejected-history"]


def warnings(path, **options):
    return plan_resume(load(path).snapshot(), load_settings(), **options).warnings


def repaired(path):
    """The copy's notes, its text, and the copy as a session."""
    plan = plan_resume(load(path).snapshot(), load_settings(), repair=True)
    assert plan.warnings == []
    [file] = plan.copy.fork.files
    file.path.write_bytes(b"".join(file.parts))
    return plan.copy.repairs, file.path.read_text(), load(file.path)


def with_screenshot(claude):
    return claude.call("shot").result("shot", [text("Taken"), image("HUGE")])


def test_refusals_follow_from_what_is_new_since_the_last_accepted_call(claude, home):
    with_screenshot(claude).model_error(BAD_IMAGE)
    path = claude.prompt([image("LATER")]).model_error(BAD_IMAGE).prompt("Well?").model_error(BAD_IMAGE).write(home)

    [culprit] = culprits(path)

    assert (culprit.line, culprit.severity, "guess" in culprit.message) == (6, "error", True)
    consequences = [finding for finding in load(path).findings() if finding.cause]
    assert [finding.code for finding in consequences] == ["model-error"] * 3 + ["retry-loop"]
    assert {finding.cause.line for finding in consequences} == {6}
    assert [(warning.code, warning.choice) for warning in warnings(path)] == [("damage", "repair")]


@pytest.mark.parametrize(
    ("error", "line"),
    [
        ("400 messages.0.content.1.image.source.base64.data: too large for many-image requests", 1),
        ("400 The encrypted content firs...seal could not be verified.", 2),
        ("400 No tool output found for function call open2.", 9),
    ],
)
def test_the_item_that_the_provider_names_is_blamed(claude, home, error, line):
    with_screenshot(claude).response(thinking("other"), tool_use("open1"), tool_use("open2"), tool_use("open3"))

    [culprit] = culprits(claude.prompt("Go on").model_error(error).write(home))

    assert (culprit.line, "guess" in culprit.message) == (line, False)


@pytest.mark.parametrize(("second", "wording"), [("one", "reuses the id of line 5"), ("o n e", "ill-formed")])
def test_a_call_with_a_bad_id_is_blamed(claude, home, second, wording):
    claude.call("one").result("one", "Done").call(second).result(second, "Done").call("two").result("two", "Done")

    [culprit] = culprits(claude.model_error(REPEATED_ID).write(home))

    assert culprit.line == 7 and wording in culprit.message


def test_the_id_of_a_call_that_was_taken_back_is_free(claude, home):
    claude.call("one").result("one", "Done").reply("Fine")
    claude.tip = "u3"
    claude.prompt("Again").call("one").result("one", "Done")

    assert culprits(claude.model_error(REPEATED_ID).write(home)) == []


def test_going_to_the_cause_of_a_refusal_arrives_at_the_record(claude, home):
    session = load(with_screenshot(claude).model_error(BAD_IMAGE).prompt("Well?").model_error(BAD_IMAGE).write(home))
    view = View(session.log, following=True)
    view.extend()
    view.set_findings(session.findings())

    view.go_to_cause()

    assert session.log[view.outline.offset(view.playhead.node)].origin.line == 6


def test_messages_that_were_taken_back_are_not_counted(claude, home):
    claude.reply("No").prompt("Why not?").reply("Because")
    claude.tip = "u3"
    claude.prompt([image("HUGE")]).reply("Seen").prompt([image("SMALL")])

    [culprit] = culprits(claude.model_error("400 messages.2.content.0.image.source: too large").write(home))

    assert culprit.line == 8


def test_an_accepted_call_ends_the_warning(claude, home):
    session = load(with_screenshot(claude).model_error(BAD_IMAGE).prompt("Again").write(home))
    version = session.findings_version

    path = claude.reply("Fine now").write(home)

    assert [culprit.severity for culprit in culprits(path)] == ["warning"]
    assert warnings(path) == []
    assert session.load().findings_version != version


def test_an_old_item_is_a_guess_that_an_accepted_call_withdraws(claude, home):
    assert [culprit.line for culprit in culprits(claude.model_error(BAD_IMAGE).write(home))] == [1]

    path = claude.prompt("Again").reply("Fine now").write(home)

    assert [(finding.code, finding.cause) for finding in load(path).findings()] == [("model-error", None)]


def test_what_was_taken_back_or_compacted_is_not_blamed(claude, home):
    claude.add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
    before = claude.prompt("Summary", isCompactSummary=True).prompt("Next").reply("Done").tip
    with_screenshot(claude.prompt("Shoot"))
    claude.tip = before

    assert culprits(claude.prompt("Rather not").model_error(BAD_IMAGE).write(home)) == []


def test_a_harness_that_heals_itself_gets_no_warning(project, home):
    path = with_screenshot(Claude(cwd=project).prompt("Shoot")).model_error(BAD_IMAGE).write(home)

    assert [culprit.severity for culprit in culprits(path)] == ["warning"]
    assert warnings(path) == []


@pytest.mark.parametrize(("version", "codes"), [(OLD, ["damage"]), ("2.1.358", [])])
def test_half_a_surrogate_pair_is_blamed(project, home, version, codes):
    claude = Claude(cwd=project, version=version).prompt("Run").shell("ls", "HALF")
    path = claude.model_error("API Error: 400 no low surrogate in string").write(home)
    path.write_text(path.read_text().replace("HALF", "\\ud83d"))

    assert [culprit.line for culprit in culprits(path)] == [3]
    assert [warning.code for warning in warnings(path)] == codes


@pytest.mark.parametrize("error", [DECLINED, "Prompt is too long", "API Error: 400 roles must alternate"])
def test_a_failure_that_repeats_with_no_record_to_blame_is_warned_of(claude, home, error):
    assert warnings(claude.model_error(error).write(home)) == []

    path = claude.prompt("Again").model_error(error).write(home)

    assert [(warning.code, warning.choice) for warning in warnings(path)] == [("stuck", "at")]
    with pytest.raises(UsageError, match="earlier step"):
        warnings(path, repair=True)
    assert warnings(path, at="u3") == []


def test_a_failure_outside_the_session_is_no_reason_to_warn(claude, home):
    assert warnings(claude.model_error().prompt("Again").model_error().write(home)) == []


def test_a_repair_leaves_out_only_the_image(claude, home):
    notes, stored, copy = repaired(with_screenshot(claude).model_error(BAD_IMAGE).write(home))

    assert notes == ["At line 6, the image is left out."]
    assert ("HUGE" in stored, "FINE" in stored) == (False, True)
    [result] = [event for event in events_of(copy) if event["type"] == "tool-result"]
    assert result["result"].startswith("Taken\n(The image was left out")


@pytest.mark.parametrize(("block", "error"), [(thinking("bad-seal"), BAD_SIGNATURE), (text(""), EMPTY_TEXT)])
def test_a_repair_drops_a_record_that_holds_nothing_else_and_rejoins_the_chain(claude, home, block, error):
    path = claude.response(block, tool_use("ls")).result("ls").model_error(error).write(home)

    _, stored, copy = repaired(path)

    assert [json.loads(line)["uuid"] for line in stored.splitlines()] == ["u1", "u2", "u3", "u4", "u6", "u7", "u8"]
    assert "broken-link" not in [finding.code for finding in copy.findings()]


def test_a_repair_gives_each_call_an_id_of_its_own(claude, home):
    claude.call("same").result("same", "first").response(tool_use("same"), tool_use("same"))
    claude.result("same", "second").result("same", "third")

    _, _, copy = repaired(claude.model_error("API Error: 400 `tool_use` ids must be unique").write(home))

    calls = [event["callId"] for event in events_of(copy) if event["type"] == "tool-call"]
    results = [event["callId"] for event in events_of(copy) if event["type"] == "tool-result"]
    assert len(set(calls)) == 3
    assert results == calls


def test_a_repair_copes_with_deep_nesting(claude, home):
    path = claude.call("shot").result("shot", [image("HUGE")], deep="NEST").model_error(BAD_IMAGE).write(home)
    path.write_text(path.read_text().replace('"NEST"', '{"a":[' * 400 + "]}" * 400))

    assert "HUGE" not in repaired(path)[1]


def test_a_repair_keeps_a_record_that_the_reader_fails_on(claude, home, monkeypatch):
    path = with_screenshot(claude.add("mystery")).model_error(BAD_IMAGE).write(home)
    reader_class = normalizer_for("claude-code").reader_class
    read = reader_class.read

    def buggy(self, record):
        yield from read(self, record)
        if record["type"] == "mystery":
            raise NameError("a typo")

    monkeypatch.setattr(reader_class, "read", buggy)

    _, stored, copy = repaired(path)

    assert "reader-failed" in [finding.code for finding in copy.findings()]
    assert '"mystery"' in stored
