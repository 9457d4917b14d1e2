"""What `Judge.parameters` may hold. Only values that differ from these defaults are stored."""

from dataclasses import dataclass, field
from typing import Any

from judging.judges.prompts.options import Prompting
from judging.models import Provider

DEFAULT_MAX_TOKENS = 1024


@dataclass(frozen=True)
class ServerOptions(Prompting):
    temperature: float | None = None
    max_tokens: int | None = None
    structured_output: str = "auto"  # or schema, json, off
    probabilities: bool = True
    extra_body: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Simulation(Prompting):
    """Bonuses and noise are in units of quality, which has a standard deviation of about 1."""

    seed: int = 0
    noise: float = 0.5
    position_bonus: float = 0
    length_bonus: float = 0
    style_bonus: float = 0
    complexity_bonus: float = 0
    family_bonus: float = 0
    hint_bonus: float = 0
    tie_margin: float = 0
    leniency: float = 0
    skill: float = 2
    failure_rate: float = 0
    latency: float = 0


def options_class(provider: str) -> type[ServerOptions] | type[Simulation]:
    return Simulation if provider == Provider.SIMULATED else ServerOptions
