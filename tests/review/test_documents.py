import json

from receipt_tui.review import documents


def test_a_log_that_is_read_in_the_middle_of_an_append_still_holds_its_receipts(store, inbox, monkeypatch):
    lines = [json.dumps({"task_id": f"LOG-{number}", "status": "blocked"}) + "\n" for number in (1, 2, 3)]
    log = inbox / "log.jsonl"
    log.write_text("".join(lines[:2]))
    digest = documents.read_document(store, log).digests[0]
    log.write_text("".join(lines)[:-9])
    monkeypatch.setattr(documents.time, "sleep", lambda _: log.write_text("".join(lines)))
    assert documents.document_holding(store, log, digest)
    assert documents.document_holding(store, log, "0" * 64) is None
