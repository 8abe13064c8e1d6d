"""The operands of Kubernetes and Terraform commands that decide what they do."""

from receipt_tui.policy.command import Command
from receipt_tui.policy.table.lookup import Usage


def objects(command: Command, usage: Usage) -> None:
    """A list of secrets shows their names. Any other output can show their values."""
    kinds = {
        kind.partition("/")[0].partition(".")[0]
        for word in usage.operands
        for kind in word.lower().split(",")
    }
    prints_fields = any(output not in ("wide", "name") for output in usage.values("-o")) or usage.has(
        "--template"
    )
    if (prints_fields and (kinds & {"secret", "secrets"} or command.inputs)) or (
        usage.has("--raw") and "secret" in " ".join(command.words)
    ):
        command.raise_to("secret", "prints the values of a cluster's secrets")


def plan(command: Command, usage: Usage) -> None:
    for name in (*usage.operands, *usage.values("-var-file")):
        if file := command.note_file("names", name):
            command.inputs.append(file.path)
