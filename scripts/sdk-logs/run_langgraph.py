from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, messages_to_dict
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from scenario import ASK, delete_ticket, refund_order, replies, save, update_ticket


class Model(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def billing(task: str) -> str:
    """Asks the billing agent."""
    return create_agent(model, [refund_order]).invoke({"messages": [("user", task)]})["messages"][-1].text


def plain(value):
    """As LangGraph's server sends it."""
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value.model_dump() if hasattr(value, "model_dump") else value


script = replies("billing", {"task": "Refund order 7."}, comes_back=True)
model = Model(
    messages=(
        AIMessage(text or "", tool_calls=[{"id": id, "name": name, "args": sent} for id, name, sent in calls])
        for text, calls in script
    )
)
middleware = [HumanInTheLoopMiddleware({"delete_ticket": True}), ToolRetryMiddleware(max_retries=0)]
agent = create_agent(
    model, [update_ticket, delete_ticket, billing], middleware=middleware, checkpointer=InMemorySaver()
)
config = {"configurable": {"thread_id": "run"}}
inputs = [{"messages": [("user", ASK)]}, Command(resume={"decisions": [{"type": "reject"}]})]
updates = [update for given in inputs for update in agent.stream(given, config, stream_mode="updates")]
state = agent.get_state(config)
save("langgraph-py-dumpd.json", dumpd(state.values))
save("langgraph-py-dicts.json", messages_to_dict(state.values["messages"]))
save("langgraph-py-state.json", plain(state._asdict()))
save("langgraph-py-updates.jsonl", *plain(updates))
