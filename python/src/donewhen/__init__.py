"""A client of the donewhen service, which decides from the system of record whether an AI agent is done."""

from ._async_client import AsyncAttempt, AsyncDonewhen
from ._calls import Param, SealOptions
from ._client import Attempt, Donewhen
from ._errors import DonewhenError
from ._results import Answer, Check, Claim, ClaimStatus, Gate, Guarded, Problem, Result, Run, Turn, Verdict
from ._tagging import current_run, tagged, use_run

__all__ = [
    "Answer",
    "AsyncAttempt",
    "AsyncDonewhen",
    "Attempt",
    "Check",
    "Claim",
    "ClaimStatus",
    "Donewhen",
    "DonewhenError",
    "Gate",
    "Guarded",
    "Param",
    "Problem",
    "Result",
    "Run",
    "SealOptions",
    "Turn",
    "Verdict",
    "current_run",
    "tagged",
    "use_run",
]
