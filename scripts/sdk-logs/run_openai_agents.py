import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from agents import Agent, OpenAIResponsesModel, Runner, TracingProcessor, function_tool, set_trace_processors, trace
from openai import AsyncOpenAI
from scenario import ASK, delete_ticket, refund_order, replies, save, update_ticket

script = replies("transfer_to_billing", {}, comes_back=False)
spans, exchanges = [], []


class Keep(TracingProcessor):
    on_trace_start = on_span_end = lambda self, item: spans.append(item.export())
    on_trace_end = on_span_start = shutdown = force_flush = lambda *_: None


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        text, calls = next(script)
        output = [
            {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(sent)}
            for id, name, sent in calls
        ]
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output = [{"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content}]
        response = {"id": f"resp_{len(exchanges)}", "object": "response", "status": "completed", "output": output}
        exchanges.append(
            {"request": json.loads(self.rfile.read(int(self.headers["content-length"]))), "response": response}
        )
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())


# This replaces the processor that uploads traces.
set_trace_processors([Keep()])
server = HTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
model = OpenAIResponsesModel("mock", AsyncOpenAI(api_key="none", base_url=f"http://127.0.0.1:{server.server_port}"))
billing = Agent("billing", model=model, tools=[function_tool(refund_order)])
tools = [function_tool(update_ticket), function_tool(delete_ticket, needs_approval=True)]
desk = Agent("desk", model=model, tools=tools, handoffs=[billing])

with trace("desk"):
    paused = Runner.run_sync(desk, ASK)
    state = paused.to_state()
    state.reject(paused.interruptions[0])
    result = Runner.run_sync(desk, state)
save("agents-py-input-list.json", result.to_input_list())
save("agents-py-state.json", result.to_state().to_json())
save("agents-py-trace.jsonl", *spans)
save("agents-py-requests.jsonl", *exchanges)
