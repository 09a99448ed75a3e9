"""Going on with a session in its own harness: `plan_resume` changes nothing, and `carry_out` does the rest."""

from nanotui.resume.acting import Outcome, carry_out
from nanotui.resume.concerns import Concern
from nanotui.resume.cutting import Copy
from nanotui.resume.plan import Plan, plan_resume

__all__ = ["Concern", "Copy", "Outcome", "Plan", "carry_out", "plan_resume"]
