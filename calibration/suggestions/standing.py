"""Where a suggestion stands, worked out from its rows."""

from collections.abc import Callable
from functools import cached_property

from django.db.models import QuerySet

from calibration.models import Proposal, Suggestion
from calibration.workbench.cases import Case
from calibration.workbench.trials import read_trial
from judging.models import Judge


def visible_suggestions() -> QuerySet[Suggestion]:
    ready = Suggestion.objects.filter(base__criterion__batch__ready=True)
    return ready.select_related("writer", "base__judge", "base__criterion__batch")


class Standing:
    def __init__(self, suggestion: Suggestion) -> None:
        self.suggestion = suggestion
        self.proposals = list(suggestion.proposals.select_related("trial__judge"))
        self.last = self.proposals[-1] if self.proposals else None
        self.trials = [proposal.trial for proposal in self.proposals if proposal.trial]

    @cached_property
    def weights(self) -> dict[Case, float]:
        spec = self.suggestion.base.criterion.spec
        stored = self.suggestion.cases
        return {Case(spec, item, entry, gold, outcome, ()): weight for item, entry, gold, outcome, weight in stored}

    @property
    def cases(self) -> list[Case]:
        return list(self.weights)

    @property
    def labels(self) -> int:
        """How many cases there were to choose from."""
        return round(sum(self.weights.values()))

    def weigh(self, agrees: Callable[[Case], bool]) -> float:
        """A part has more than its share of disagreements. Unweighted, a judge that says the opposite would win."""
        agreed = sum(weight for case, weight in self.weights.items() if agrees(case))
        return round(agreed / self.labels, 9)

    def score(self, proposal: Proposal) -> None:
        """Store how its finished trial went."""
        assert proposal.trial
        trial = read_trial(proposal.trial, self.cases)
        proposal.mended, proposal.broken = len(trial.mended), len(trial.broken)
        proposal.agreement = self.weigh(trial.agrees)
        proposal.save(update_fields=["mended", "broken", "agreement"])

    @property
    def agreement_before(self) -> float:
        return self.weigh(lambda case: case.backs(case.outcome))

    @property
    def best(self) -> Proposal | None:
        """Of those that were tried in full; the earliest among equals."""
        tried = [proposal for proposal in self.proposals if proposal.agreement is not None]
        return max(tried, key=lambda proposal: proposal.agreement or 0, default=None)

    @property
    def winner(self) -> Proposal | None:
        """The best, if it beats the judge as it is."""
        best = self.best
        return best if best and (best.agreement or 0) > self.agreement_before else None

    @property
    def calls_made(self) -> int:
        return len(self.proposals) + sum(trial.calls_made for trial in self.trials)

    @property
    def spent(self) -> float:
        return sum(proposal.spent for proposal in self.proposals) + sum(trial.spent for trial in self.trials)

    @property
    def is_capped(self) -> bool:
        return self.suggestion.spending_cap is not None and self.spent >= self.suggestion.spending_cap

    @property
    def name(self) -> str:
        """The draft's, which may have been renamed."""
        return self.trials[-1].judge.name if self.trials else self.suggestion.name

    def find_newest(self) -> Judge | None:
        return Judge.objects.filter(name=self.name).first()

    def is_taken_over(self) -> bool:
        """Whether someone else has written the draft's newest version, which must not be written over."""
        newest = self.find_newest()
        own = [proposal.prompt for proposal in self.proposals if proposal.trial]
        return newest is not None and newest.parameters.get("prompt") not in own
