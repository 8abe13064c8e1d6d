"""The default policy's rules. Their names appear in receipts."""

from receipt_tui.policy.rules import Rule

READ = Rule("default:read", "allow", "read", "it only reads", "low")
EDIT = Rule("default:edit", "allow", "write", "it edits a file in the project", "low")
ROUTINE = Rule("default:routine", "allow", "write", "it writes in the project or a scratch folder", "low")
HABIT = Rule("default:habit", "allow", "write", "it writes one of the agent's own plans or notes", "low")
HANDOFF = Rule("default:handoff", "allow", "write", "it hands over a new receipt", "low")

COMMAND = Rule("default:command", "hold", "exec", "it leaves a job running in the background")
UNKNOWN_TOOL = Rule("default:tool", "hold", None, "the policy doesn't know what this tool does")
REDIRECT = Rule("default:redirect", "hold", "write", "it redirects output into a file")
OUTSIDE = Rule("default:outside", "hold", "write", "it edits a file outside the project")
DELETE = Rule("default:delete", "hold", "destructive", "it deletes a file")

SECRET = Rule("default:secret", "hold", "read", None, "high", data_class="credentials")
CREDENTIALS = Rule(
    "default:credentials", "hold", "read", "it reads credentials", "high", data_class="credentials"
)
CREDENTIALS_SEARCH = Rule("default:credentials-search", "deny", "read", None, "medium")
CREDENTIALS_EDIT = Rule(
    "default:credentials-edit", "hold", "permission-changing", "it changes credentials", "high"
)
RUNS_LATER = Rule(
    "default:runs-later",
    "hold",
    "permission-changing",
    "it changes a file that makes later calls run code",
    "medium",
)

NOT_UNDERSTOOD = Rule("always:not-understood", "hold", "exec")
GUARD = Rule("always:guard", "hold", "permission-changing", None, "high")
DATA_FLOW = Rule("always:data-flow", "hold", "external-send", None, "high")

LIFTED_ONLY_BY_PATH = frozenset(
    rule.name for rule in (CREDENTIALS, CREDENTIALS_SEARCH, CREDENTIALS_EDIT, RUNS_LATER)
)
NEVER_LIFTED = frozenset(rule.name for rule in (NOT_UNDERSTOOD, GUARD, DATA_FLOW))
NEEDS_OWN_DECISION = LIFTED_ONLY_BY_PATH | NEVER_LIFTED | {SECRET.name}
"""No standing approval covers these."""
