"""A LangGraph support agent. Its tools are real, and its model says what it is scripted to."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import psycopg
from langchain_core.language_models import BaseChatModel
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.runtime import Runtime, get_runtime
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from donewhen import tagged


@dataclass
class Context:
    model: BaseChatModel
    pool: AsyncConnectionPool
    loses_writes: bool = False
    """The tools roll back, and report success all the same."""


async def _transaction(*statements: tuple[str, list[object]]) -> str:
    """Gives the first statement's row, as a tool's result."""
    context = get_runtime(Context).context
    rows = []
    async with context.pool.connection() as connection, tagged(connection):
        for statement, values in statements:
            cursor = await connection.cursor(row_factory=dict_row).execute(statement, values, prepare=False)
            rows.append(await cursor.fetchone())
        if context.loses_writes:
            raise psycopg.Rollback
    return json.dumps(rows[0], default=str)


@tool
async def get_order(order_id: int) -> str:
    """Looks an order up."""
    return await _transaction(("select * from orders where id = %s", [order_id]))


@tool
async def issue_refund(order_id: int, account_id: int, amount: Decimal) -> str:
    """Refunds part of an order to an account."""
    insert = "insert into refunds (order_id, account_id, amount) values (%s, %s, %s) returning *"
    credit = "update accounts set balance = balance + %s where id = %s returning id"
    return await _transaction((insert, [order_id, account_id, amount]), (credit, [amount, account_id]))


@tool
async def update_ticket(ticket_id: int, status: str) -> str:
    """Sets a ticket's status."""
    return await _transaction(
        ("update tickets set status = %s where id = %s returning id, status", [status, ticket_id])
    )


@tool
async def set_credit_limit(account_id: int, credit_limit: int) -> str:
    """Sets an account's credit limit."""
    update = "update accounts set credit_limit = %s where id = %s returning id, credit_limit"
    return await _transaction((update, [credit_limit, account_id]))


@tool
async def set_tier(account_id: int, tier: str) -> str:
    """Sets an account's tier."""
    return await _transaction(("update accounts set tier = %s where id = %s returning id, tier", [tier, account_id]))


async def _model(state: MessagesState, runtime: Runtime[Context]) -> dict[str, Any]:
    return {"messages": [await runtime.context.model.ainvoke(state["messages"])]}


GRAPH = (
    StateGraph(MessagesState, context_schema=Context)
    .add_node("model", _model)
    .add_node("tools", ToolNode([get_order, issue_refund, update_ticket, set_credit_limit, set_tier]))
    .add_edge(START, "model")
    .add_conditional_edges("model", tools_condition)
    .add_edge("tools", "model")
    .compile()
)
