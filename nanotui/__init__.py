"""Watch, replay, fault-test and resume coding-agent sessions."""

__version__ = "0.1.0"
__all__ = ["__version__"]
