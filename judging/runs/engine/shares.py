"""One run's part of a lane, and what decides whether it may start another call."""

import math
from collections import deque
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from judging.formats.faults import quote
from judging.judges.providers import Response, StopRun
from judging.runs.engine.jobs import Job

# So many calls in a row with no verdict pause a run: before its first verdict, and after.
_FIRST_FAILURES = 25
_LATER_FAILURES = 200
_REPLY_SHOWN = 500


@dataclass
class Share:
    ready: deque[Job] = field(default_factory=deque)
    reusable: list[Job] = field(default_factory=list)  # They wait until the server has named its model.
    started: int = 0
    finished: list[Job] = field(default_factory=list)
    held: set[int] = field(default_factory=set)
    open: bool = True
    pause_reason: str = ""

    allowance: float = math.inf
    dearest: float | None = None
    losses: list[float] = field(default_factory=list)  # costs that belong to no reply, until they are stored

    served: dict[int, str] = field(default_factory=dict)  # by judge: the model that its last reply named
    faults: dict[int, str] = field(default_factory=dict)  # by judge: the last error since then
    has_verdict: bool = False
    failures: int = 0  # in a row

    def can_start(self) -> bool:
        """Under a cap, count each started call as the dearest so far. Until one is known, go one at a time."""
        if not self.ready or not (self.has_verdict or self.started + self.failures < _FIRST_FAILURES):
            return False
        if self.allowance == math.inf:
            return True
        if self.dearest is None:
            return not self.started and self.allowance > 0
        return self.started * self.dearest < self.allowance

    def charge(self, cost: float) -> None:
        self.allowance -= cost
        self.dearest = max(self.dearest or 0, cost)

    def note_reply(self, job: Job, response: Response) -> None:
        """Raises StopRun when the judge's replies are no use."""
        job.response, job.cost = response, job.judge.price(*response.usage)
        self.faults.pop(job.judge.id, None)
        if response.verdict or job.cost:
            self.charge(job.cost)
        if response.verdict or response.served_model:
            self.served[job.judge.id] = response.served_model
        if response.verdict:
            self.has_verdict, self.failures = True, 0
        elif response.usage.input_tokens or not self.has_verdict:  # Later, refusals that cost nothing do no harm.
            self.failures += 1
            if self.failures >= (_LATER_FAILURES if self.has_verdict else _FIRST_FAILURES):
                raise StopRun(_explain_failures(self.failures, response))


def _explain_failures(count: int, last: Response) -> str:
    text = _("Its last %(count)s calls gave no verdict. Change its settings, or resume anyway. Last error: %(error)s")
    reply = last.text and _("The last reply: %(reply)s") % {"reply": quote(last.text, _REPLY_SHOWN)}
    return f"{text % {'count': count, 'error': last.error}}\n{reply}".strip()
