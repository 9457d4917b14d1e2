"""Applies a run's rules to one item at a time."""

from collections.abc import Sequence
from dataclasses import replace

from judging.answers.model_families import family_of, judge_family
from judging.judges.prompts.variants import VARIATIONS
from judging.kinds.orders import Vote, write_trail
from judging.kinds.values import CONFLICT, FAILED, TIE
from judging.models import Call, Item, Judge, Outcome, Run
from judging.runs.strategies.catalogue import STRATEGIES
from judging.runs.strategies.exact_match import ask_question
from judging.runs.strategies.pooling import POOLINGS
from judging.runs.strategies.rotation import ask_each_order, rank
from judging.runs.strategies.steps import Conclusion, Step
from judging.sql import copy_instance


class StrategyRunner:
    """Decides from an item's calls what to ask next, or what the outcome is. Only making one queries the database.

    `judges` lists the run's judge, the panel's other members and the second judge. An unsaved run has no panel of
    its own, so it is given one.
    """

    def __init__(self, run: Run, panel: Sequence[Judge] | None = None) -> None:
        if panel is None:
            panel = list(run.panel.order_by("pk")) if run.pk and run.strategy == "panel" else []
        self.run = run
        self._spec = run.criterion.spec
        self._members = [run.judge, *panel]
        self._second = run.second_judge
        self._families = {member.pk: judge_family(member) for member in self._members} if run.recuse else {}
        self.judges = [*self._members, self._second] if self._second else self._members
        self.needs_text = self._spec.exact_match or run.strategy in VARIATIONS
        self._blank_calls = {judge.pk: Call(run=run, judge=judge) for judge in self.judges}
        self._blank_outcome = Outcome(run=run)

    def advance(self, item: Item, calls: Sequence[Call]) -> list[Call] | Outcome:
        """Given all of the item's calls in this run, none of them pending, return unsaved new calls or the outcome."""
        if not calls and self.run.skips(item):
            return self._make_outcome(item, Conclusion(TIE), [])
        by_judge = {pk: [call for call in calls if call.judge_id == pk] for pk in self._blank_calls}
        steps = {member: self._apply(self.run.strategy, item, by_judge[member.pk]) for member in self._seat(item)}
        if new_calls := self._make_calls(item, steps):
            return new_calls
        conclusions = [step for step in steps.values() if isinstance(step, Conclusion)]
        conclusion = conclusions[0]
        if self.run.strategy == "panel":
            conclusion = POOLINGS[self._spec.pooling].conclude_panel(self._spec, conclusions)

        if conclusion.value == CONFLICT:
            settled = self._settle(item, conclusion, by_judge)
            if isinstance(settled, list):
                return settled
            conclusion = settled
        return self._make_outcome(item, conclusion, [by_judge[member.pk] for member in self._members])

    def _seat(self, item: Item) -> list[Judge]:
        """Leave out the members of a candidate's family, unless that would leave nobody."""
        if not self.run.recuse:
            return self._members
        candidates = set(map(family_of, item.model_names)) - {""}
        return [member for member in self._members if self._families[member.pk] not in candidates] or self._members

    def _apply(self, name: str, item: Item, calls: Sequence[Call]) -> Step:
        strategy = STRATEGIES[name]
        if strategy.step:
            return strategy.step(self.run, self._spec, item, calls)
        orders = strategy.orders(item, calls)
        if self._spec.exact_match:
            return ask_question(item, calls, orders)
        step = ask_each_order(orders, calls)
        if self._spec.ranks and isinstance(step, Conclusion) and step.value != FAILED:
            return replace(step, ranking=rank(item, calls))
        return step

    def _settle(self, item: Item, conflict: Conclusion, by_judge: dict[int, list[Call]]) -> list[Call] | Conclusion:
        if self._second:
            step = self._apply("rotate", item, by_judge[self._second.pk])
            if isinstance(step, list):
                return self._make_calls(item, {self._second: step})
            if step.value == FAILED:
                return conflict  # A failure must not end as a tie, so people get it.
            if step.value != CONFLICT:
                return replace(step, flipped=conflict.flipped)
        return replace(conflict, value=TIE) if self.run.conflicts_as_ties else conflict

    def _make_calls(self, item: Item, steps: dict[Judge, Step]) -> list[Call]:
        return [
            copy_instance(self._blank_calls[judge.pk], item_id=item.id, order=ask.order, round=ask.round)
            for judge, step in steps.items()
            if isinstance(step, list)
            for ask in step
        ]

    def _make_outcome(self, item: Item, conclusion: Conclusion, calls_by_member: list[list[Call]]) -> Outcome:
        votes = [
            Vote(call.order, call.verdict)
            for calls in calls_by_member
            for call in sorted(calls, key=lambda call: (call.round, call.order))
        ]
        return copy_instance(
            self._blank_outcome,
            item_id=item.id,
            value=self._spec.outcome_of(conclusion.value),
            score=self._spec.score(conclusion.value) if conclusion.score is None else conclusion.score,
            flipped=conclusion.flipped,
            trail=write_trail(votes),
            ranking=conclusion.ranking,
        )
