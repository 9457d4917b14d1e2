"""How commands take a criterion, and how they show one."""

from argparse import _ActionsContainer

from judging.batches.definitions import Definition
from judging.models import Criterion


def add_criterion_flags(parser: _ActionsContainer) -> None:
    parser.add_argument("--question", default="", help="what judge and reviewers are asked")
    parser.add_argument("--guidelines", default="", help="shown to judge and reviewers; Markdown")
    parser.add_argument(
        "--scale", default="", metavar="LOW-HIGH", help="score single answers, such as 1-5 (default: pass or fail)"
    )
    parser.add_argument(
        "--level", action="append", default=[], metavar="N=WORDS", help="what a score means; repeat for more"
    )


def list_criterion(criterion: Criterion | Definition, mark: str = "") -> list[str]:
    scale = f" ({criterion.scale})" * bool(criterion.scale)
    levels = sorted(criterion.levels.items(), key=lambda level: int(level[0]))
    heading = f"{criterion.name}{scale}{mark}: {criterion.question}".rstrip(": ")
    return [heading, *(f"  {level} = {said}" for level, said in levels)]
