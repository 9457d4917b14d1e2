"""Writes a log of an early Inspect, which packs with Deflate and gives an unreadable grade as incorrect."""

import shutil

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import model_graded_qa

SAMPLES = [
    Sample("What is the capital of France?", target="Paris"),
    Sample("What is 2 + 2?", target="4"),
    Sample("Which is the largest ocean?", target="Pacific"),
]
[log] = eval(Task(SAMPLES, scorer=model_graded_qa(model="openai/grader")), model="openai/new", display="none")
shutil.copy(log.location, "inspect_early.eval")
