"""What a reviewer is shown of an item, on the page or in a file."""

from dataclasses import replace
from functools import partial

from judging.answers.masking import mask_names
from judging.answers.material import Material, gather_material
from judging.answers.texts import edit_replies, spell
from judging.models import Criterion, Item


def blind_material(criterion: Criterion, item: Item, order: str) -> Material:
    """The judge's material, without the names that would tell a reviewer which of several models is speaking."""
    material = gather_material(item, criterion.briefing, order)
    if item.size == 1 and len(criterion.batch.model_names) < 2:
        return material
    mask = partial(mask_names, models=item.model_names, asked=spell(material.prompt))
    return replace(material, answers=[edit_replies(answer, mask) for answer in material.answers])
