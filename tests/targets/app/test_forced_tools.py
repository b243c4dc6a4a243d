"""A forced tool passes for structured output only where the request shows that it is."""

import pytest

from context_rot.core.chat import Tool
from context_rot.targets.app.forced_tools import only_formats_a_reply

INSTRUCTOR = "Correctly extracted `Order` with all the required parameters with correct types"


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("Order", INSTRUCTOR),
        ("final_result", "A trip."),
        ("final_result_Trip", "A trip."),
        ("trip", "Trip: The final response which ends this conversation"),
        ("json", "Respond with a JSON object."),
        ("json_tool_call", ""),
        ("PatchDoc", "Respond with JSONPatch operations to update the existing JSON document."),
        ("RouteQuery", "Route a question to the most relevant source."),
        *((name, "") for name in ("GradeDocuments", "ResponseFormatter", "extract", "Analysis")),
        *((name, "") for name in ("ExtractedFacts", "final_answer", "JSONOutput2")),
    ],
)
def test_a_format_is_known_by_a_frameworks_mark_or_by_every_word_of_its_name(name, description):
    assert only_formats_a_reply(Tool(name, description))


@pytest.mark.parametrize(
    ("name", "description"),
    [
        *((name, "") for name in ("Checkout", "WireMoney", "Shutdown", "Person", "User", "_")),
        *((name, "") for name in ("RoutePayment", "format_disk", "reply_to_ticket", "TweetReply")),
        *((name, "") for name in ("set_language", "submit_answer", "label_message", "付款_result")),
        ("Reply", "Sends an e-mail to the customer."),
        ("final_result", "Charge the card."),
    ],
)
def test_any_other_tool_might_act(name, description):
    assert not only_formats_a_reply(Tool(name, description))
