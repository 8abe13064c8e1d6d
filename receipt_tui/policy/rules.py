"""What a policy is made of. `policy_file.py` reads one from `policy.toml`."""

from typing import Literal, NamedTuple

from receipt_tui.receipt.terms import ActionClass, Risk

Effect = Literal["allow", "hold", "deny"]
EFFECTS: tuple[Effect, ...] = ("allow", "hold", "deny")
"""Mildest first."""
DEFAULT_VERSION = "default-2"


class Rule(NamedTuple):
    name: str
    effect: Effect
    action_class: ActionClass | None = None
    reason: str | None = None
    risk: Risk = "medium"
    tools: tuple[str, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()
    paths: tuple[str, ...] = ()
    does: tuple[str, ...] = ()
    access: str | None = None
    source: str | None = None
    sink: str | None = None
    data_class: str | None = None
    destination_argument: str | None = None
    amount_argument: str | None = None


class Policy:
    def __init__(
        self,
        rules: tuple[Rule, ...] = (),
        own_tools: tuple[Rule, ...] = (),
        profile: str | None = None,
        version: str = DEFAULT_VERSION,
    ) -> None:
        self.rules, self.version = rules, version
        self.own_tools = own_tools
        """Each says, under `does`, what the user's own commands or tools do."""
        self.profile = profile
        """`strict` outranks the profile that a call comes with."""
