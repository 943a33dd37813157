import json

from harbor.models.trajectories import Trajectory
from scenario import ASK, refund_order, replies, save, update_ticket

# Each of Harbor's agents needs a container, so the run is put together here and validated by Harbor's own classes.
TOOLS = {"update_ticket": update_ticket, "refund_order": refund_order, "billing": lambda task: "Done."}


def result_of(id, name, sent):
    try:
        content = json.dumps(TOOLS[name](**sent)) if name in TOOLS else "Error: not approved."
    except ValueError as error:
        content = f"Error: {error}"
    return {
        "source_call_id": id,
        "content": content,
        "subagent_trajectory_ref": [{"trajectory_id": name}] if name == "billing" else None,
    }


def step_of(text, calls):
    tool_calls = [{"tool_call_id": id, "function_name": name, "arguments": sent} for id, name, sent in calls]
    return {
        "source": "agent",
        "message": text or "",
        "tool_calls": tool_calls,
        "observation": {"results": [result_of(*call) for call in calls]},
    }


def trajectory_of(name, ask, steps, **more):
    numbered = [
        {"step_id": number, **step} for number, step in enumerate([{"source": "user", "message": ask}, *steps], 1)
    ]
    return Trajectory(trajectory_id=name, agent={"name": name, "version": "1"}, steps=numbered, **more)


steps = [step_of(*reply) for reply in replies("billing", {"task": "Refund order 7."}, comes_back=True)]
billing = trajectory_of("billing", "Refund order 7.", steps[3:5])
save(
    "atif-subagent.json",
    trajectory_of("desk", ASK, steps[:3] + steps[5:], subagent_trajectories=[billing]).to_json_dict(),
)
