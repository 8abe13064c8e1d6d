"""For release 0.1.0's Python: holds, approves and spends once for each line of input, and prints the seconds."""

import sys
import time
from pathlib import Path

from receipt_tui.desk import deciding, operators
from receipt_tui.desk.approval_terms import Terms
from receipt_tui.desk.cases import open_case
from receipt_tui.desk.desk import Desk

from receipt_tui import Gate

inbox, home = Path(sys.argv[1], "inbox"), Path(sys.argv[1], "home")
desk, gate = Desk(inbox, home), Gate(inbox, home=home)
signer = operators.set_up_throwaway(desk, "bench@example.com")
for _ in sys.stdin:
    started = time.perf_counter()
    ticket = gate.hold("Refund an order", "refund the charge", action_class="spend")
    deciding.approve(desk, signer, open_case(desk, ticket.reference), Terms())
    gate.wait(ticket)
    print(time.perf_counter() - started, flush=True)
