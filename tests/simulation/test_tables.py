import pytest

from nanotui.errors import UsageError
from nanotui.simulation import Fault
from nanotui.simulation.points import checked_point
from nanotui.simulation.presets import PRESETS
from nanotui.simulation.tables import load_table

TOML = '[[fault]]\npoint = "tool-result:Bash"\nkind = "delay"\nprobability = 0.5\ndelay_ticks = 3\ndetail = "é"\n'
JSON = '[{"point": "tool-result:Bash", "kind": "delay", "probability": 0.5, "delayTicks": 3, "detail": "é"}]'


def loaded(tmp_path, data):
    path = tmp_path / "table"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_table(str(path))


@pytest.mark.parametrize(
    "data",
    [
        TOML,
        JSON,
        "\ufeff\r\n" + TOML.replace("\n", "\r\n\r\n"),
        "\ufeff\n" + JSON,
        TOML.replace('"delay"', '"Delay"').replace("tool-result", "Tool-Result").replace("point", "Point"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    assert loaded(tmp_path, data) == [Fault("tool-result:Bash", "delay", 0.5, 3, "é")]


@pytest.mark.parametrize("data", ["", "[]", "# nothing yet\n"])
def test_a_table_may_be_empty(tmp_path, data):
    assert loaded(tmp_path, data) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"delay"', '"lose"', "unknown kind 'lose'; the kinds are drop, delay, reorder, error"),
        ("tool-result:Bash", "tool.result", "unknown point 'tool.result'; the points are user, .* record:TYPE"),
        ("tool-result:Bash", "user:Bash", "unknown point"),
        ("tool-result:Bash", "record:line", "unknown point"),
        ("0.5", "1.5", "probability must be a number from 0 to 1"),
        ("0.5", "true", "probability must be"),
        ("0.5", "nan", "probability must be"),
        ("= 3", "= -1", "delay_ticks must be"),
        ("probability", "probabilty", "unknown key 'probabilty'; the keys are point, kind, probability"),
        ('kind = "delay"', "", "it has no kind"),
        ('"é"', "3", "detail must be text"),
    ],
)
def test_a_bad_entry_is_refused_by_number_with_the_choices(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=f"fault 2: {message}"):
        loaded(tmp_path, TOML + TOML.replace(old, new))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TOML.replace("[[fault]]", "[[faults]]"), "unknown key 'faults'"),
        (TOML.replace("[[fault]]", "[fault]"), "is a list"),
        (JSON[:-3], "not a fault table in JSON"),
        (JSON.replace('"kind"', '"point"'), "given twice"),
        ("[" * 100_000, "not a fault table"),
        (TOML.encode("utf-16"), "not saved as UTF-8"),
        ("#" * (2**20 + 1), "1 MiB"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_table_is_refused(tmp_path, data, message):
    with pytest.raises(UsageError, match=message):
        loaded(tmp_path, data)


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(UsageError, match=r"neither a file nor a preset.*flaky-tools, lossy-stream"):
        load_table("flaky")


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_is_a_valid_table_that_gives_its_reasons(name):
    table = load_table(name.upper())
    assert table
    assert all(fault.detail and checked_point(fault.point) == fault.point for fault in table)
