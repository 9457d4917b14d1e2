"""Writes DeepEval's test runs into the current folder."""

import os
import shutil

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, ErrorConfig
from deepeval.metrics import ConversationalGEval, ExactMatchMetric, GEval
from deepeval.models import LocalModel
from deepeval.test_case import ConversationalTestCase, LLMTestCase, MultiTurnParams, SingleTurnParams, ToolCall, Turn

grader = LocalModel(model="grader", base_url=os.environ["OPENAI_BASE_URL"], api_key="none")
asking = {"name": "Correctness", "evaluation_steps": ["Check that the answer is right."], "model": grader}


def run(cases, metrics, name, kept=".latest_run_full.json", **options):
    configs = {"async_config": AsyncConfig(run_async=False), "error_config": ErrorConfig(ignore_errors=True)}
    evaluate(cases, metrics, **configs, **options)
    shutil.copy(f".deepeval/{kept}", name)


passages = ["Paris is the capital of France.", "Lyon lies on the Rhône."]
cases = [
    LLMTestCase(
        input="What is the capital of France?",
        actual_output="Paris.",
        expected_output="Paris.",
        retrieval_context=passages,
        name="france",
    ),
    LLMTestCase(
        input="What is 2 + 2?",
        actual_output="It is 5.",
        expected_output="4",
        tools_called=[ToolCall(name="add", input_parameters={"x": 2, "y": 2}, output=4)],
        metadata={"category": "sums"},
    ),
    LLMTestCase(input="Name the primary colours.", actual_output="Red and blue.", expected_output="Three."),
    LLMTestCase(input="Which is the largest ocean?", actual_output="太平洋 (the Pacific).", expected_output="Pacific"),
]
correct = GEval(**asking, evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT], threshold=0.7)
run(cases, [correct, ExactMatchMetric()], "deepeval.json", hyperparameters={"model": "new"})


def talk(*words):
    turns = zip(["user", "assistant"] * 2, words, strict=False)
    return ConversationalTestCase(turns=[Turn(role=role, content=said) for role, said in turns])


talks = [talk("Hello.", "Hello!", "What is 2 + 2?", "It is 5."), talk("What is the capital of France?", "Paris.")]
correct = ConversationalGEval(**asking, evaluation_params=[MultiTurnParams.CONTENT])
run(talks, [correct], "deepeval_conversations.json", ".latest_test_run.json")
