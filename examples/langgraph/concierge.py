"""A hotel's concierge on LangGraph. A checkpointer keeps each guest's conversation."""

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

INSTRUCTIONS = "You are the concierge of the Harbour Hotel. Be brief and exact."

model = ChatOpenAI(model="gpt-4o-mini", temperature=0)


def answer(state):
    messages = [SystemMessage(INSTRUCTIONS), *state["messages"]]
    return {"messages": [model.invoke(messages)]}


builder = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer")
graph = builder.compile(checkpointer=InMemorySaver())


def reply(thread, text):
    config = {"configurable": {"thread_id": thread}}
    return graph.invoke({"messages": [HumanMessage(text)]}, config)["messages"][-1].text
