"""Writes AlpacaEval's annotations into the current folder."""

import shutil
from pathlib import Path

import yaml
from alpaca_eval import evaluate

ANSWERS = {
    "What is the capital of France?": ("Paris.", "Lyon."),
    "What is 2 + 2?": ("It is 5.", "It is 4."),
    "Name the primary colours.": ("Red and blue.", "Red, yellow and blue."),
    "Which is the largest ocean?": ("太平洋 (the Pacific).", "The Pacific."),
    "Say hello.": ("Hello.", "Hello."),
}
prompt = Path("prompt.txt").resolve()
prompt.write_text("{instruction} <answer>{output_1}</answer> <answer>{output_2}</answer> Which is better, 1 or 2?")
grader = {
    "prompt_template": str(prompt),
    "fn_completions": "openai_completions",
    "completions_kwargs": {"model_name": "grader", "max_tokens": 5, "requires_chatml": True, "num_procs": 1},
    "completion_parser_kwargs": {"outputs_to_match": {1: "1", 2: "2"}},
    "batch_size": 1,
}
prompt.write_text(f"<|im_start|>user\n{prompt.read_text()}\n<|im_end|>")
config = Path("grader/configs.yaml").resolve()
config.parent.mkdir(exist_ok=True)
config.write_text(yaml.dump({"grader": grader}))
new, old = (
    [
        {"instruction": asked, "output": said[at], "generator": name, "dataset": "quiz"}
        for asked, said in ANSWERS.items()
    ]
    for at, name in enumerate(["new", "old"])
)
measure = {"fn_metric": "get_winrate", "sort_by": "win_rate", "precomputed_leaderboard": None}
evaluate(new, old, str(config), output_path="out", **measure)
shutil.copy(next(Path("out").rglob("annotations.json")), "alpaca_eval.json")
