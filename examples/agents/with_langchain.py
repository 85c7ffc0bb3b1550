"""A LangChain agent that pauses for approval, and resumes in another process.

python with_langchain.py MODEL CONVERSATION "Cancel order 17"
python with_langchain.py MODEL CONVERSATION
"""

import sys
from typing import Any

import shop
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from fourfold_client import Fourfold, Guard, context
from fourfold_client.langchain import FourfoldMiddleware


def talk(model: BaseChatModel | str, conversation: str, text: str | None = None) -> str:
    gate = FourfoldMiddleware(Fourfold(), guards={"cancel_order": Guard(state=shop.get_order)}, pause=True)
    config: RunnableConfig = {"configurable": {"thread_id": conversation}}
    with SqliteSaver.from_conn_string("conversations.sqlite3") as saver, context(requester="ana"):
        agent = create_agent(model, [shop.get_order, shop.cancel_order], middleware=[gate], checkpointer=saver)
        wake = {each.id: True for each in agent.get_state(config).interrupts}
        step: Any = {"messages": [("user", text)]} if text else Command(resume=wake)
        result = agent.invoke(step, config)
    if "__interrupt__" in result:
        return "Waiting for approval."
    return str(result["messages"][-1].text)


if __name__ == "__main__":
    print(talk(*sys.argv[1:]))
