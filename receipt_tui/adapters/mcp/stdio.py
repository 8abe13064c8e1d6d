"""Starts the server, and moves lines between its pipes and ours."""

import asyncio
import os
import signal
import stat
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress

from receipt_tui.adapters.mcp.messages import MAX_MESSAGE_BYTES
from receipt_tui.adapters.mcp.proxied_calls import Calls, Options
from receipt_tui.adapters.mcp.relay import Relay
from receipt_tui.errors import BadInput
from receipt_tui.storage.store import Store

_TOO_LONG = f"it is over the limit of {MAX_MESSAGE_BYTES:,} bytes"
_SECONDS_TO_STOP = 2


async def serve(store: Store, command: Sequence[str], options: Options, warn: Callable[[str], None]) -> int:
    """Runs until the server ends, and returns its exit code."""
    store.require_writable()
    from_client, to_client = await _own_streams()
    server = await _start(command)
    assert server.stdin and server.stdout
    relay = Relay(Calls(store, options), to_client.write, server.stdin.write, warn)

    async def serve_client(to_server: asyncio.StreamWriter) -> None:
        try:
            await _pump(from_client, relay.from_client, relay, [to_server, to_client])
        finally:
            relay.stop_holding()
            to_server.close()

    def stop() -> None:
        client.cancel()
        _signal(server, signal.SIGTERM)
        loop.call_later(_SECONDS_TO_STOP, _signal, server, signal.SIGKILL)

    loop, client = asyncio.get_running_loop(), asyncio.create_task(serve_client(server.stdin))
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, stop)
    try:
        await _pump(server.stdout, relay.from_server, relay, [to_client])
    finally:
        client.cancel()
        relay.close()
        loop.call_later(_SECONDS_TO_STOP, stop)
    await _drain(to_client)
    code = await server.wait()
    return code if code >= 0 else 128 - code


async def _own_streams() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    for descriptor in (0, 1):
        mode = os.fstat(descriptor).st_mode
        if not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            raise BadInput("`mcp` talks over pipes: name it as the server's command in an MCP client")
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(MAX_MESSAGE_BYTES)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    output = os.fdopen(os.dup(1), "wb")
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), output
    )
    transport.set_write_buffer_limits(0)  # Then a drained stream is empty, and exiting loses nothing.
    return reader, asyncio.StreamWriter(transport, protocol, None, loop)


async def _start(command: Sequence[str]) -> asyncio.subprocess.Process:
    pipe = asyncio.subprocess.PIPE
    try:
        return await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, limit=MAX_MESSAGE_BYTES
        )
    except OSError as error:
        raise BadInput(f"can't start the server {command[0]}: {error.strerror}") from None


async def _pump(
    reader: asyncio.StreamReader,
    handle: Callable[[bytes], None],
    relay: Relay,
    outputs: list[asyncio.StreamWriter],
) -> None:
    async for line in _lines(reader):
        if line is None:
            relay.refuse(_TOO_LONG)
        elif not line.isspace():
            handle(line)
        for output in outputs:
            await _drain(output)


async def _lines(reader: asyncio.StreamReader) -> AsyncIterator[bytes | None]:
    """None stands for a line that is too long. All of it is dropped, so that its end can't pass for a message."""
    dropping = False
    while not reader.at_eof():
        try:
            line = await reader.readuntil()
        except asyncio.LimitOverrunError as overrun:
            await reader.readexactly(overrun.consumed)
            if not dropping:
                yield None
            dropping = True
            continue
        except asyncio.IncompleteReadError as end:
            line = end.partial + b"\n"
        except ConnectionError:
            return
        if not dropping:
            yield line
        dropping = False


async def _drain(writer: asyncio.StreamWriter) -> None:
    with suppress(ConnectionError):  # That side has gone, which its own end of input will tell us.
        await writer.drain()


def _signal(server: asyncio.subprocess.Process, number: int) -> None:
    with suppress(ProcessLookupError):
        server.send_signal(number)
