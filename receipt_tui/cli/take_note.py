"""`take` and `note`."""

import click

from receipt_tui.cli.options import RECEIPT_FILE, pass_store
from receipt_tui.cli.output import emit, short_path
from receipt_tui.cli.unlocking import unlocked_signer
from receipt_tui.errors import Refused
from receipt_tui.review import operators, remarks
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store


@click.command(epilog="Example: receipt-tui take inbox/refund.txt")
@click.argument("file", type=RECEIPT_FILE)
@click.option("--over", is_flag=True, help="Take it although a colleague has it.")
@click.option("--give-back", is_flag=True, help="Leave it to whoever comes next.")
@pass_store
def take_command(store: Store, file: str, over: bool, give_back: bool) -> None:
    """Tell colleagues that you are dealing with a receipt. It keeps nobody from deciding."""
    case = open_case(store, file)
    taker = case.history.taken_by
    if taker not in (None, operators.require_operator(store).identity) and not over:
        raise Refused(f"{taker} has {short_path(case.reference)}: ask them, or add --over")
    signer = unlocked_signer(store, about=f"{'Giving back' if give_back else 'Taking'} {case.receipt.title}")
    remark = (remarks.give_back if give_back else remarks.take)(store, signer, case)
    emit(f"{remark.describe()} {short_path(case.reference)}")


@click.command(epilog="Example: receipt-tui note inbox/refund.txt 'asked finance, back at 10'")
@click.argument("file", type=RECEIPT_FILE)
@click.argument("text")
@pass_store
def note_command(store: Store, file: str, text: str) -> None:
    """Leave a note for colleagues without deciding. It is not written into the receipt."""
    case = open_case(store, file)
    remarks.leave_note(store, unlocked_signer(store, about=f"A note on {case.receipt.title}"), case, text)
    emit(f"noted on {short_path(case.reference)}")
