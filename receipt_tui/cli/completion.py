"""`completion`."""

import click
from click.shell_completion import get_completion_class


@click.command(epilog='Example: eval "$(receipt-tui completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print the script that gives a shell tab completion."""
    completer = get_completion_class(shell)
    assert completer
    print(completer(context.find_root().command, {}, "receipt-tui", "_RECEIPT_TUI_COMPLETE").source())
