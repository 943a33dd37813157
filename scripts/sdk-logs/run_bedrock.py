import copy

import boto3
from botocore.stub import Stubber
from scenario import ASK, refund_order, replies, save, update_ticket

# Converse has no loop of its own. The stubber checks each request and reply against the service's model.
client = boto3.client(
    "bedrock-runtime",
    "us-east-1",
    endpoint_url="http://127.0.0.1",
    aws_access_key_id="none",
    aws_secret_access_key="none",
)
stubber = Stubber(client)
stubber.activate()
tools = {"update_ticket": update_ticket, "refund_order": refund_order, "transfer_to_billing": dict}
schema = {"json": {"type": "object", "properties": {"ticket_id": {"type": "integer"}, "status": {"type": "string"}}}}
config = {
    "tools": [{"toolSpec": {"name": "update_ticket", "description": update_ticket.__doc__, "inputSchema": schema}}]
}


def result_of(id, name, sent):
    try:
        return {"toolUseId": id, "content": [{"json": tools[name](**sent)}]}
    except (KeyError, ValueError) as error:
        return {
            "toolUseId": id,
            "content": [{"text": str(error) if name in tools else "Not approved."}],
            "status": "error",
        }


messages, exchanges = [{"role": "user", "content": [{"text": ASK}]}], []
for text, calls in replies("transfer_to_billing", {}, comes_back=False):
    content = (
        [{"text": text}]
        if text
        else [{"toolUse": {"toolUseId": id, "name": name, "input": sent}} for id, name, sent in calls]
    )
    thought = {"reasoningContent": {"reasoningText": {"text": "Next step."}}}
    stubber.add_response(
        "converse",
        {
            "output": {"message": {"role": "assistant", "content": [thought, *content]}},
            "stopReason": "end_turn" if text else "tool_use",
            "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
            "metrics": {"latencyMs": 1},
        },
    )
    request = {"modelId": "mock", "messages": copy.deepcopy(messages), "toolConfig": config}
    response = client.converse(**request)
    exchanges.append({"request": request, "response": response})
    messages.append(response["output"]["message"])
    if calls:
        messages.append({"role": "user", "content": [{"toolResult": result_of(*call)} for call in calls]})
save("bedrock-messages.json", messages)
save("bedrock-requests.jsonl", *exchanges)
