"""Hashes of what is shown of each item, which tell whether an answer is the same as in another batch."""

import json
from collections.abc import Collection, Iterable

from django.db import transaction

from judging.answers.material import gather_material
from judging.answers.texts import Text, list_turns
from judging.batches.bulk_insert import insert_values
from judging.batches.lookups import in_pieces
from judging.kinds.orders import stable_key, uploaded_order
from judging.models import Batch, Fingerprint, Item
from judging.models.batches import Briefing
from judging.sql import among

_ITEMS_AT_ONCE = 1_000
_TABLE = "judging_fingerprint (item_id, question, setting, whole)"


def take_fingerprints(batch: Batch) -> None:
    """Make those that are missing, and all of them again if the batch's context has changed."""
    briefing = _read_briefing(batch)
    stamp = json.dumps([briefing, batch.item_count])
    row = Batch.objects.filter(pk=batch.pk)
    if batch.fingerprinted == stamp or row.filter(fingerprinted=stamp).exists():
        return
    row.update(fingerprinted="")
    items, after = batch.items.select_related("text").order_by("key"), -1
    while piece := list(items.filter(key__gt=after)[:_ITEMS_AT_ONCE]):
        prints = [(item.pk, *_hash(item, briefing)) for item in piece]
        with transaction.atomic():
            if not row.select_for_update(no_key=True).filter(ready=batch.ready).first():
                return  # It is being deleted.
            Fingerprint.objects.filter(pk__in=[item.pk for item in piece]).delete()
            insert_values(_TABLE, prints)
        after = piece[-1].key
    row.update(fingerprinted=stamp)
    batch.fingerprinted = stamp


def find_unchanged(item_ids: Collection[int], other: Batch) -> dict[int, int]:
    """For those of the items that the other batch has too, its item. Both batches need their fingerprints."""
    wholes = dict(among(Fingerprint, "item_id", item_ids).values_list("pk", "whole"))
    twins = among(Fingerprint, "whole", wholes.values()).filter(item__batch=other).order_by("-pk")
    theirs = dict(twins.values_list("whole", "pk"))
    return {pk: theirs[whole] for pk, whole in wholes.items() if whole in theirs}


def hash_items(batch: Batch, item_ids: Iterable[int]) -> dict[int, int]:
    """The `whole` fingerprints of a few items, without those of the rest."""
    briefing, items = _read_briefing(batch), batch.items.select_related("text")
    return {item.pk: _hash(item, briefing)[-1] for piece in in_pieces(item_ids) for item in items.filter(pk__in=piece)}


def _read_briefing(batch: Batch) -> Briefing:
    return Briefing("", tuple(sorted(batch.context_columns)), batch.keeps_thinking)


def _hash(item: Item, briefing: Briefing) -> tuple[int, int, int]:
    material = gather_material(item, briefing, uploaded_order(item.size))
    prompt = _spell(material.prompt, "user")
    question = stable_key(json.dumps([turn for turn in prompt if turn[0] != "system"]))
    setting = stable_key(question, json.dumps(material.context))
    answers = [_spell(answer, "assistant") for answer in material.answers]
    return question, setting, stable_key(setting, json.dumps([prompt, material.reference, answers]))


def _spell(text: Text, role: str) -> list[tuple[str, str]]:
    """Plain text is the same as a single turn, and the ids of tool calls make no difference."""
    return [(turn.role or role, turn.spelled) for turn in list_turns(text)]
