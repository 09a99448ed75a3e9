"""A recording delivered over an unreliable channel: a pure function of session, fault table and seed."""

from nanotui.simulation.faults import Decision, Fault, consult_fault, seeded_rng

__all__ = ["Decision", "Fault", "consult_fault", "seeded_rng"]
