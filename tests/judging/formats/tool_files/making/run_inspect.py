"""Writes Inspect's logs into the current folder."""

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, ModelOutput, get_model
from inspect_ai.scorer import Score, ScoreEdit, includes, mean, model_graded_qa, scorer
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import tool

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
SAMPLES = [
    Sample("What is the capital of France?", target="Paris", id="france", metadata={"category": "places"}),
    Sample("What is 2 + 2?", target="4", id="sum", metadata={"category": "sums", "level": 1}),
    Sample("Name the primary colours.", target="yellow", id="colours"),
    Sample("Which is the largest ocean?", target=["Pacific", "太平洋"], id="ocean"),
    Sample("This one makes the server fail.", target="none", id="broken"),
]


@scorer(metrics={"*": [mean()]})
def style():
    async def score(state, target):
        words = len(state.output.completion.split())
        return Score(value={"words": words, "short": words < 3})

    return score


@tool
def add():
    async def execute(x: int, y: int):
        """Add two numbers.

        Args:
            x: The first.
            y: The second.
        """
        return x + y

    return execute


def run(task, model, *names, edit=None):
    [log] = eval(task, model=model, fail_on_error=False, display="none", log_model_api=False)
    log = read_eval_log(log.location)
    for sample in log.samples:
        if sample.error:  # Its traceback names this machine's folders.
            sample.error.traceback = sample.error.traceback_ansi = ""
            sample.events = []
    if edit:
        edit_score(log, "sum", "model_graded_qa", edit)
    for name in names:
        write_eval_log(log, name)


def graded(**options):
    return model_graded_qa(model="openai-api/scripted/grader", **options)


solver = [system_message("Answer briefly."), generate()]
edit = ScoreEdit(value="C", provenance=ProvenanceData(author="editor", reason="A scripted edit."))
quiz = Task(SAMPLES, solver=solver, scorer=graded(), name="quiz")
run(quiz, "openai-api/scripted/new", "inspect_new.eval", "inspect_new.json", edit=edit)
run(quiz, "openai-api/scripted/old", "inspect_old.eval")
several = Task(SAMPLES[:3], scorer=[graded(partial_credit=True), includes(), style()], epochs=2, name="quiz")
run(several, "openai-api/scripted/new", "inspect_epochs.eval")

picture = ContentImage(image=f"data:image/png;base64,{PIXEL}")
asked = Sample([ChatMessageUser(content=[ContentText(text="Add 2 to the number of pixels."), picture])], target="3")
replies = [ModelOutput.for_tool_call("model", "add", {"x": 1, "y": 2}), ModelOutput.from_content("model", "It is 3.")]
for reply in replies:
    reply.usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
agent = get_model("mockllm/model", custom_outputs=[ModelOutput(**vars(reply)) for reply in replies])
run(Task([asked], solver=[use_tools(add()), generate()], scorer=includes(), name="agent"), agent, "inspect_agent.eval")
