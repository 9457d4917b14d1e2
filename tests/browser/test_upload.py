import pytest
from playwright.sync_api import expect

from judging.models import Batch, Upload
from judging.uploads.staging import BYTES_IN_A_REQUEST


@pytest.mark.slow
def test_two_large_answer_files_are_mapped_and_imported_by_a_worker(site, page, admin_client, save):
    rows = [{"id": n, "Task": f"Question {n}?", "answer": "word " * 200} for n in range(1500)]
    nested = [{"id": row["id"], "Task": row["Task"], "said": {"text": row["answer"] + "more"}} for row in rows]
    files = [save("new.csv", rows), save("old.jsonl", nested)]
    assert sum(file.size() for file in files) > BYTES_IN_A_REQUEST
    cookies = admin_client.cookies.items()
    page.context.add_cookies([{"name": name, "value": cookie.value, "url": site.url} for name, cookie in cookies])
    page.goto(f"{site.url}/upload/")
    page.get_by_label("Files").set_input_files([file.path for file in files])
    page.get_by_label("Name of the batch").fill("june")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("The columns are: id, Task, said.")

    page.get_by_label("prompt", exact=True).select_option(label="Task")
    page.get_by_text("Only in old.jsonl").click()
    page.get_by_label("old.jsonl: answer", exact=True).select_option(label="said.text")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.locator(".lead")).to_contain_text("1,500 items")
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_text("“june” holds 1,500 items.")).to_be_visible(timeout=60_000)
    assert (Batch.objects.get().model_names, Upload.objects.get().state) == (["new", "old"], "done")
