"""Fills a running Label Studio with scripted annotations, and writes its exports into the current folder."""

import sys
from pathlib import Path

import requests

URL, TOKEN = sys.argv[1:]
ASKED = ["What is the capital of France?", "What is 2 + 2?", "Name the primary colours.", "Say hello."]
NEW = ["Paris.", "It is 5.", "Red and blue.", "Hello."]
OLD = ["Lyon.", "It is 4.", "Red, yellow and blue.", "Hi."]
SINGLE = """<View><Text name="q" value="$question"/><Text name="a" value="$answer"/>
<Choices name="correct" toName="a"><Choice value="Pass"/><Choice value="Fail"/></Choices>
<Rating name="clarity" toName="a" maxRating="5"/><TextArea name="why" toName="a"/></View>"""
PAIR = """<View><Text name="q" value="$prompt"/><Text name="answer1" value="$answer1"/>
<Text name="answer2" value="$answer2"/><Pairwise name="better" toName="answer1,answer2"/></View>"""


def call(path, body=None):
    headers = {"Authorization": f"Token {TOKEN}"}
    reply = requests.request("POST" if body else "GET", f"{URL}/api/{path}", json=body, headers=headers, timeout=60)
    reply.raise_for_status()
    return reply


def mark(control, kind, value, target="a"):
    return {"from_name": control, "to_name": target, "type": kind, "value": value}


def graded(choice, stars=None, why=None):
    marks = [mark("correct", "choices", {"choices": [choice]})]
    marks += [mark("clarity", "rating", {"rating": stars})] if stars else []
    return marks + ([mark("why", "textarea", {"text": [why]})] if why else [])


def export(name, config, rows, annotations, prediction):
    project = call("projects/", {"title": name, "label_config": config, "maximum_annotations": 2}).json()["id"]
    tasks = call(f"projects/{project}/import?return_task_ids=true", rows).json()["task_ids"]
    for at, user, result in annotations:
        made = {"result": result, "completed_by": user, "was_cancelled": not result, "lead_time": 2.5}
        call(f"tasks/{tasks[at]}/annotations/", made)
    for task in tasks:
        call("predictions/", {"task": task, "model_version": "grader", "result": prediction, "score": 0.9})
    save(project, name, {"JSON": ".json", "JSON_MIN": "_min.json", "CSV": ".csv"})
    return project, tasks


def save(project, name, endings):
    for kind, ending in endings.items():
        exported = call(f"projects/{project}/export?exportType={kind}&download_all_tasks=true")
        Path(name + ending).write_bytes(exported.content)


first = call("current-user/whoami").json()["id"]
second = call("users/", {"email": "second@example.com", "username": "second"}).json()["id"]
rows = [{"question": asked, "answer": said} for asked, said in zip(ASKED, NEW, strict=True)]
annotations = [
    (0, first, graded("Pass", 5)),
    (0, second, graded("Pass", 4)),
    (1, first, graded("Fail", 2, "It is 4.")),
    (1, second, []),
    (2, second, graded("Fail")),
]
project, tasks = export("label_studio", SINGLE, rows, annotations, graded("Pass"))

chosen = {"selectedItems": {"all": False, "included": tasks[3:]}, "model_version": ["grader"]}
call(f"dm/actions?id=predictions_to_annotations&project={project}", chosen)
save(project, "label_studio_copied", {"CSV": ".csv"})
options = {"title": "all", "serialization_options": {"predictions": {"only_id": False}}}
snapshot = call(f"projects/{project}/exports/", options).json()["id"]
Path("label_studio_snapshot.json").write_bytes(call(f"projects/{project}/exports/{snapshot}/download").content)

rows = [
    {"id": f"q{at}", "prompt": asked, "answer1": new, "answer2": old}
    for at, (asked, new, old) in enumerate(zip(ASKED, NEW, OLD, strict=True), 1)
]
left, right = ([mark("better", "pairwise", {"selected": side}, "better")] for side in ("left", "right"))
export("label_studio_pairs", PAIR, rows, [(0, first, left), (1, first, right), (1, second, right)], left)
