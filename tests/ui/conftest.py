import pytest

from nanotui.ui.models import recording


@pytest.fixture(autouse=True)
def patient_keys(monkeypatch):
    """Keys wait for a small session however busy the computer is."""
    monkeypatch.setattr(recording, "OPENING_PATIENCE", 600)
