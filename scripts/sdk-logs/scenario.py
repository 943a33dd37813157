import itertools
import json
from pathlib import Path

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

SCENARIO = json.loads(Path("scenario.json").read_text())
ASK = SCENARIO["ask"]


def update_ticket(ticket_id: int, status: str) -> dict:
    """Sets the status of a ticket."""
    if ticket_id == 42:
        raise ValueError("the ticket is locked")
    return {"id": ticket_id, "status": status}


def delete_ticket(ticket_id: int) -> dict:
    """Deletes a ticket."""
    return {"deleted": True}


def refund_order(order_id: int) -> dict:
    """Refunds an order."""
    return {"id": order_id, "status": "refunded"}


def replies(hand_over, arguments, comes_back):
    """The mock model's replies, each as its words and its calls. `hand_over` is the tool that reaches billing."""
    ids = (f"call_{number}" for number in itertools.count(1))
    handing = {"name": hand_over, "input": arguments}
    for calls in [SCENARIO["opening"], [SCENARIO["refused"]], [handing], [SCENARIO["delegated"]]]:
        yield None, [(next(ids), call["name"], call["input"]) for call in calls]
    if comes_back:
        yield SCENARIO["subagent"], []
    yield SCENARIO["closing"], []


def save(name, *records):
    lines = (json.dumps(record, default=str, separators=(",", ":")) + "\n" for record in records)
    Path("out", name).write_text("".join(lines))


def record_spans():
    """Keeps spans in memory, and returns the function that lists them as the console exporter prints them."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    return lambda: [json.loads(span.to_json()) for span in exporter.get_finished_spans()]


def request_span():
    return trace.get_tracer("app").start_as_current_span("request")
