"""The default policy's rules. Their names appear in receipts."""

from receipt_tui.policy.rules import Rule

READ = Rule("default:read", "allow", "read", "a plain read")
EDIT = Rule("default:edit", "allow", "write", "an edit inside the project")

COMMAND = Rule("default:command", "hold", "exec", "the command is not a plain read")
UNKNOWN_TOOL = Rule("default:tool", "hold", None, "no rule lets this tool through")
REDIRECT = Rule("default:redirect", "hold", "write", "the command has a redirection")
OUTSIDE = Rule("default:outside", "hold", "write", "it edits a file outside the project")
DELETE = Rule("default:delete", "hold", "destructive", "it deletes a file")

CREDENTIALS = Rule("default:credentials", "hold", "read", "it reads credentials", data_class="credentials")
CREDENTIALS_EDIT = Rule("default:credentials-edit", "hold", "permission-changing", "it changes credentials")
RUNS_LATER = Rule(
    "default:runs-later", "hold", "permission-changing", "it changes a file that makes later calls run code"
)

NOT_UNDERSTOOD = Rule("always:not-understood", "hold", "exec")
GUARD = Rule("always:guard", "hold", "permission-changing")
DATA_FLOW = Rule("always:data-flow", "hold", "external-send")

LIFTED_ONLY_BY_PATH = frozenset(rule.name for rule in (CREDENTIALS, CREDENTIALS_EDIT, RUNS_LATER))
NEVER_LIFTED = frozenset(rule.name for rule in (NOT_UNDERSTOOD, GUARD, DATA_FLOW))
NEEDS_OWN_DECISION = LIFTED_ONLY_BY_PATH | NEVER_LIFTED
"""No standing approval covers these."""
