"""What a reviewer is shown of an item, on the page or in a file."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial

from judging.answers.masking import mask_names
from judging.answers.material import Material, gather_material
from judging.answers.texts import Text, edit_replies, spell
from judging.models import Criterion, Item


def blind_material(criterion: Criterion, item: Item, order: str, *, compared: bool = False) -> Material:
    """The judge's material, without the names that would tell a reviewer which of several models is speaking.

    An item that is `compared` with another batch's is one of several too.
    """
    material = gather_material(item, criterion.briefing, order)
    if item.size == 1 and len(criterion.batch.model_names) < 2 and not compared:
        return material
    mask = partial(mask_names, models=item.model_names, asked=spell(material.prompt))
    return replace(material, answers=[_blind_calls(edit_replies(answer, mask), mask) for answer in material.answers])


def _blind_calls(answer: Text, mask: Callable[[str], str]) -> Text:
    """The look of a call's id tells its provider, so the calls are numbered."""
    if isinstance(answer, str):
        return answer
    turns, count = deepcopy(answer), 0
    ids: dict[str, str] = {}
    for turn in turns:
        for call in turn.get("tool_calls", []):
            count += 1
            ids[call["id"]] = call["id"] = f"call_{count}"
            call["function"]["arguments"] = mask(call["function"]["arguments"])
        if "tool_call_id" in turn:
            turn["tool_call_id"] = ids.get(turn["tool_call_id"], "call_0")
    return turns
