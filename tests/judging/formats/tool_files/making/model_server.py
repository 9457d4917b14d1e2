"""A scripted stand-in for OpenAI's chat API on loopback. It answers the questions below and grades the answers."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWERS = {
    "capital of France": {"new": "Paris.", "old": "Lyon."},
    "2 + 2": {"new": "It is 5.", "old": "It is 4."},
    "primary colours": {"new": "Red and blue.", "old": "Red, yellow and blue."},
    "largest ocean": {"new": "太平洋 (the Pacific).", "old": "The Pacific."},
}
WRONG, PARTLY, UNREADABLE = ("Lyon.", "It is 5."), "Red and blue.", "太平洋"


def grade(text):
    score = 0 if any(answer in text for answer in WRONG) else 0.5 if PARTLY in text else 1
    reason = {0: "It is wrong.", 0.5: "It is incomplete.", 1: "It is right."}[score]
    if UNREADABLE in text:
        return "I cannot say."
    if "Choose the better answer" in text:
        return "0" if "Paris." in text else "1"
    if "GRADE:" in text:
        return f"{reason}\nGRADE: {'IPC'[int(score * 2)]}"
    if "Evaluation Steps" in text:
        return json.dumps({"score": score * 10, "reason": reason})
    return json.dumps({"pass": score == 1, "score": score, "reason": reason})


def compare(text):
    first, _second = re.findall(r"<answer>(.*?)</answer>", text)
    return "?" if UNREADABLE in text else "2" if first in (*WRONG, PARTLY) else "1"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, text = asked["model"], json.dumps(asked["messages"], ensure_ascii=False)
        if model == "grader":
            reply = compare(text) if "<answer>" in text else grade(text)
        else:
            reply = next((answers[model] for question, answers in ANSWERS.items() if question in text), None)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = {"id": "1", "object": "chat.completion", "created": 0, "model": model, "choices": [choice]}
        self.send_response(200 if reply else 400)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body | {"usage": usage} if reply else {"error": {"message": "Refused."}}).encode())


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
