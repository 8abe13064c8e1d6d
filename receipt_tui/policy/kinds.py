"""The kinds of thing that a command or tool does. The kind sets the class, the risk and who must be asked."""

from collections.abc import Iterable

from receipt_tui.receipt.terms import ActionClass, Profile, Risk


class Kind:
    def __init__(
        self,
        name: str,
        action_class: ActionClass,
        risk: Risk,
        passes_from: Profile | None,
        does: str,
        sends: bool = False,
    ) -> None:
        self.name, self.action_class, self.risk = name, action_class, risk
        self.passes_from = passes_from
        """The strictest profile that lets it through. None when every profile holds it."""
        self.does = does
        """Completes a sentence whose subject is the command."""
        self.sends = sends
        """Whether it could carry data to someone outside."""


_MILDEST_FIRST = (
    Kind("read", "read", "low", "strict", "only reads"),
    Kind("query", "read", "low", "strict", "only reads from a service"),
    Kind("handoff", "write", "low", "strict", "hands work over to an operator"),
    Kind("local", "write", "low", "routine", "makes a local change that can be undone"),
    Kind("format", "write", "low", "routine", "formats the project's files"),
    Kind("lint", "exec", "medium", "routine", "checks the project's code"),
    Kind("build", "exec", "medium", "routine", "builds the project"),
    Kind("test", "exec", "medium", "routine", "runs the project's tests"),
    Kind("fetch", "read", "low", "routine", "fetches from the network", sends=True),
    Kind("install", "exec", "medium", "routine", "installs the project's declared dependencies", sends=True),
    Kind("reveal", "read", "medium", None, "may print credentials or private data"),
    Kind("change", "write", "medium", None, "makes a change that is not routine"),
    Kind("unknown", "exec", "medium", None, "is not a command that the policy knows"),
    Kind("run", "exec", "medium", None, "runs code that the policy can't see"),
    Kind("add", "exec", "medium", None, "installs software that the project doesn't declare", sends=True),
    Kind("service", "exec", "medium", None, "starts, stops or changes a running program"),
    Kind("elevate", "permission-changing", "medium", None, "changes permissions or acts as another user"),
    Kind("remove", "destructive", "medium", None, "removes something"),
    Kind("remote", "external-send", "medium", None, "acts on another machine", sends=True),
    Kind("share", "external-send", "medium", None, "shares work with the team", sends=True),
    Kind("secret", "read", "high", None, "reads credentials"),
    Kind("send", "external-send", "high", None, "sends data outside", sends=True),
    Kind("merge", "external-send", "high", None, "changes a shared branch", sends=True),
    Kind("publish", "external-send", "high", None, "publishes something", sends=True),
    Kind("deploy", "external-send", "high", None, "changes a live system", sends=True),
    Kind("access", "permission-changing", "high", None, "changes access or credentials"),
    Kind("spend", "spend", "high", None, "moves or spends money", sends=True),
    Kind("data", "destructive", "high", None, "changes or deletes stored data"),
    Kind("discard", "destructive", "high", None, "discards work that may exist nowhere else"),
    Kind("rewrite", "destructive", "high", None, "rewrites or deletes shared history", sends=True),
    Kind("destroy", "destructive", "high", None, "destroys something that is hard to bring back"),
)
KINDS = {kind.name: kind for kind in _MILDEST_FIRST}
CHECKS = ("test", "build", "lint")

CLASSES_MILDEST_FIRST: tuple[ActionClass, ...] = (
    "read",
    "write",
    "exec",
    "external-send",
    "permission-changing",
    "spend",
    "destructive",
)


def gravity(kind: Kind) -> int:
    return _MILDEST_FIRST.index(kind)


def gravest(names: Iterable[str]) -> str:
    return max(names, key=lambda name: gravity(KINDS[name]))
