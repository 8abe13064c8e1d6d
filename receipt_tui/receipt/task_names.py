"""Which receipts of one task are about the same work."""

import re

from receipt_tui.receipt.receipt import Receipt


def plain_words(text: str | None, task_id: str | None = None) -> str:
    """Without the task id, case and punctuation."""
    return " ".join(re.findall(r"\w+", (text or "").replace(task_id or "", "").casefold()))


def work_name(receipt: Receipt) -> str:
    """The title's words, or nothing when the task id alone must name the work.

    That is so when the title was taken from the summary, which changes with each report.
    """
    on_its_line = receipt.lines.get("title") == receipt.lines.get("summary")
    from_summary = on_its_line and plain_words(receipt.summary).startswith(plain_words(receipt.title))
    # "3" or "#12" is a task only within its own project, so it says too little without its title.
    is_telling = (receipt.task_id or "").strip("#0123456789.- ")
    return "" if from_summary and is_telling else plain_words(receipt.title, receipt.task_id)
