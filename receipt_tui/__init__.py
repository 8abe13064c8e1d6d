"""A console and a gate for the receipts that AI agents hand over.

The Python API is imported on first use, because every hook call starts by importing this file.
"""

TYPE_CHECKING = False  # Checkers take this name as true, and `typing` takes milliseconds to import.
if TYPE_CHECKING:
    from receipt_tui.adapters.api import Finished as Finished
    from receipt_tui.adapters.api import Gate as Gate
    from receipt_tui.adapters.approval import Approval as Approval
    from receipt_tui.adapters.approval import current_approval as current_approval
    from receipt_tui.adapters.seams import check_seam as check_seam
    from receipt_tui.core.assessment import Problem as Problem
    from receipt_tui.core.decisions import Decision as Decision
    from receipt_tui.core.errors import BadInput as BadInput
    from receipt_tui.core.errors import Changed as Changed
    from receipt_tui.core.errors import Denied as Denied
    from receipt_tui.core.errors import ReceiptError as ReceiptError
    from receipt_tui.core.errors import Rejected as Rejected
    from receipt_tui.core.errors import TimedOut as TimedOut
    from receipt_tui.core.rows import Row as Row
    from receipt_tui.desk.gate import Ticket as Ticket
else:
    _MODULES = {
        "Finished": "adapters.api",
        "Gate": "adapters.api",
        "Approval": "adapters.approval",
        "current_approval": "adapters.approval",
        "check_seam": "adapters.seams",
        "Problem": "core.assessment",
        "Decision": "core.decisions",
        "BadInput": "core.errors",
        "Changed": "core.errors",
        "Denied": "core.errors",
        "ReceiptError": "core.errors",
        "Rejected": "core.errors",
        "TimedOut": "core.errors",
        "Row": "core.rows",
        "Ticket": "desk.gate",
    }
    __all__ = list(_MODULES)

    def __getattr__(name):
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]
