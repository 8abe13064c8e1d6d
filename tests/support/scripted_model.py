"""A language model on loopback that makes the tool calls it was given, in three vendors' wire formats."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = list(calls)
        self.requests = []

    def next_call(self, request):
        """(id, tool, arguments), or the words that end the turn. A request without tools is a side question."""
        self.requests.append(request)
        # In code mode, Codex sends its tools inside the input.
        has_tools = request.get("tools") or any("tools" in item for item in request.get("input", ()))
        if has_tools and self.calls:
            step = self.calls.pop(0)
            step = step() if callable(step) else step  # A function may wait for something first.
            return step if isinstance(step, str) else (f"call_{len(self.requests)}", *step)
        return "Finished."

    def heard(self):
        """Everything that the agent sent, the results of its tools included."""
        return json.dumps(self.requests, ensure_ascii=False)


@contextmanager
def scripted_model(*calls):
    with ScriptedModel(calls) as model:
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        stream = next((stream for end, stream in STREAMS.items() if path.endswith(end)), None)
        if stream is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(self.server.next_call(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def anthropic_events(call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if is_call := not isinstance(call, str):
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": call}
    message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": {"type": "message", "usage": usage, **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if is_call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def openai_events(call):
    if isinstance(call, str):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": call}],
        }
    elif isinstance(call[2], str):
        item = {"type": "custom_tool_call", "call_id": call[0], "name": call[1], "input": call[2]}
    else:
        namespace, _, name = call[1].rpartition(".")
        item = {
            "type": "function_call",
            "call_id": call[0],
            "name": name,
            **({"namespace": namespace} if namespace else {}),
            "arguments": json.dumps(call[2]),
        }
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def gemini_events(call):
    part = {"text": call} if isinstance(call, str) else {"functionCall": {"name": call[1], "args": call[2]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


STREAMS = {
    "/messages": anthropic_events,
    "/responses": openai_events,
    ":streamGenerateContent": gemini_events,
}
