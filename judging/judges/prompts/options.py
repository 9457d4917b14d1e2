"""The parameters of a judge that decide what it is asked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prompting:
    language: str = "en"
    prompt: str = ""  # in place of the built-in instructions
    scores: bool = False
    letter_only: bool = False  # multiple choice: no reasoning
    strip_markdown: bool = False
    length_penalty: bool = False
    ideal_length: int | None = None  # None for the run's median_length

    @property
    def asks_for_scores(self) -> bool:
        return self.scores or self.length_penalty
