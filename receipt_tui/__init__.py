"""A console and a gate for the receipts that AI agents hand over.

The Python API is imported on first use, because every hook call starts by importing this file.
"""

TYPE_CHECKING = False  # Checkers take this name as true, and `typing` takes milliseconds to import.
if TYPE_CHECKING:
    from receipt_tui.adapters.python.api import Finished as Finished
    from receipt_tui.adapters.python.api import Gate as Gate
    from receipt_tui.adapters.python.approval import Approval as Approval
    from receipt_tui.adapters.python.approval import current_approval as current_approval
    from receipt_tui.adapters.python.seam_check import check_seam as check_seam
    from receipt_tui.assessment.assessment import Problem as Problem
    from receipt_tui.errors import BadInput as BadInput
    from receipt_tui.errors import Changed as Changed
    from receipt_tui.errors import Denied as Denied
    from receipt_tui.errors import ReceiptError as ReceiptError
    from receipt_tui.errors import Rejected as Rejected
    from receipt_tui.errors import TimedOut as TimedOut
    from receipt_tui.gate.gate import Ticket as Ticket
    from receipt_tui.queue.rows import Row as Row
    from receipt_tui.trust.decisions import Decision as Decision
else:
    _MODULES = {
        "Finished": "adapters.python.api",
        "Gate": "adapters.python.api",
        "Approval": "adapters.python.approval",
        "current_approval": "adapters.python.approval",
        "check_seam": "adapters.python.seam_check",
        "Problem": "assessment.assessment",
        "Decision": "trust.decisions",
        "BadInput": "errors",
        "Changed": "errors",
        "Denied": "errors",
        "ReceiptError": "errors",
        "Rejected": "errors",
        "TimedOut": "errors",
        "Row": "queue.rows",
        "Ticket": "gate.gate",
    }
    __all__ = list(_MODULES)

    def __getattr__(name):
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]
