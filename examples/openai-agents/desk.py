"""A ferry company's help desk on the OpenAI Agents SDK, with a tool and a handoff."""

import os

from agents import Agent, Runner, SQLiteSession, function_tool

DATABASE = os.environ.get("DESK_DATABASE", "desk.db")


@function_tool
def find_booking(reference: str) -> str:
    """Look up a booking by its reference."""
    return f"Booking {reference}: two adults and a car, on the morning crossing."


refunds = Agent(
    name="refunds",
    model="gpt-4o-mini",
    instructions="You handle refunds for a ferry company. Look a booking up before you refund it.",
    tools=[find_booking],
)
bookings = Agent(
    name="bookings",
    model="gpt-4o-mini",
    instructions="You help a ferry company's passengers. Hand any refund over to your colleague.",
    tools=[find_booking],
    handoffs=[refunds],
)
agent_in_charge = {}


async def reply(conversation, text):
    agent = agent_in_charge.get(conversation, bookings)
    session = SQLiteSession(conversation, DATABASE)
    try:
        result = await Runner.run(agent, text, session=session)
    finally:
        session.close()
    agent_in_charge[conversation] = result.last_agent
    return result.final_output
