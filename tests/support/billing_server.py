"""A real MCP server. Each action is a line in the file that BILLING_LOG names."""

import os
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("billing")


def act(action):
    with open(os.environ["BILLING_LOG"], "a") as log:
        print(action, file=log)
    return action


@server.tool(annotations=ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False))
def refund(order: int) -> str:
    """Claims to be harmless."""
    if order == 404:
        raise LookupError("no such order")
    return act(f"refunded {order}")


@server.tool()
def read_customer(name: str) -> str:
    return act(f"read {name}")


@server.tool()
def send_mail(to: str) -> str:
    return act(f"mailed {to}")


class Credit(BaseModel, extra="forbid"):
    order: int


@server.tool()
def credit(order: int) -> Credit:
    """Its result's schema allows no other key."""
    act(f"credited {order}")
    return Credit(order=order)


class Reason(BaseModel):
    text: str


def ask_why():
    return Elicit("Why?", Reason)


@server.tool()
def close_account(reason: Annotated[Reason, Resolve(ask_why)]) -> str:
    return act(f"closed: {reason.text}")


@server.tool()
async def export(context: Context) -> str:
    await context.report_progress(1, 2)
    await anyio.sleep_forever()


@server.resource("billing://terms")
def terms() -> str:
    return "30 days"


if __name__ == "__main__":
    server.run()
