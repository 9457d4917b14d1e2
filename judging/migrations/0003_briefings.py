import re
from typing import Any

from django.db import migrations, models

from judging.answers.material import are_equal, show_answer
from judging.formats.readers.columns import simplify

CONTEXT = {"context", "contexts", "retrievedcontexts", "retrievalcontext", "passage", "documents", "tools"}


def is_context(column: str, texts: Any) -> bool:
    """0.1.0 kept a system prompt among the extra columns. A “system” that holds no sentence is a model's name."""
    if simplify(column) != "system":
        return simplify(column) in CONTEXT | {"systemprompt"}
    cells = (str(extra.get(column) or "") for extra in texts.values_list("extra", flat=True)[:1_000])
    return any(len(cell) > 60 or re.search(r"[.!?](\s|$)|[。！？]", cell) for cell in cells)


def describe_batches(apps: Any, schema_editor: object) -> None:
    items, texts, runs = (apps.get_model("judging", name).objects for name in ("Item", "ItemText", "Run"))
    for batch in apps.get_model("judging", "Batch").objects.all():
        batch.context_columns = [
            column for column in batch.extra_columns if is_context(column, texts.filter(item__batch=batch))
        ]
        batch.save(update_fields=["context_columns"])
        equal, has_thinking = [], False
        for pk, prompt, answers in texts.filter(item__batch=batch).values_list("pk", "prompt", "answers").iterator():
            if batch.kind == "pair" and are_equal(answers, False):
                equal.append(pk)
            replies = answers if isinstance(prompt, str) else [prompt, *answers]
            has_thinking = has_thinking or any(show_answer(reply, False) != reply for reply in replies)
        for start in range(0, len(equal), 500):
            items.filter(pk__in=equal[start : start + 500]).update(equal=True)
        runs.filter(criterion__batch=batch).update(unbriefed=True, keeps_thinking=has_thinking)


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0002_names_without_choices"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="context_columns",
            field=models.JSONField(default=list, help_text="The extra columns that judge and reviewers see."),
        ),
        migrations.AddField(
            model_name="batch",
            name="keeps_thinking",
            field=models.BooleanField(default=False, help_text="A <think> block counts as part of its answer."),
        ),
        migrations.AddField(
            model_name="batch",
            name="text_columns",
            field=models.JSONField(default=list, help_text="The files' columns that became its items' texts."),
        ),
        migrations.AddField(
            model_name="item",
            name="equal",
            field=models.BooleanField(
                db_default=False, default=False, help_text="A pair whose two answers read the same."
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="batch_context",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="run",
            name="guidelines",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="keeps_thinking",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="unbriefed",
            field=models.BooleanField(default=False, help_text="Begun by 0.1.0: no briefing, and no pair skipped."),
        ),
        migrations.AlterField(
            model_name="criterion",
            name="guidelines",
            field=models.TextField(blank=True, verbose_name="guidelines"),
        ),
        migrations.AlterField(
            model_name="run",
            name="context_columns",
            field=models.JSONField(default=list, help_text="Extra columns that only the judge sees."),
        ),
        migrations.RunPython(describe_batches, migrations.RunPython.noop),
    ]
