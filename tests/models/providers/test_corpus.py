import pytest

from context_rot.core.chat import Request
from context_rot.sessions.reader import read_log
from tests.models.providers.support import received, system, user
from tests.support.vendors import VENDORS
from tests.support.vendors.schemas import validate

# The rest share an encoder with one of these, and checking a schema is slow.
ONE_FOR_EACH_SDK_TYPE = ("openai", "openai-chat", "anthropic", "gemini", "bedrock")


@pytest.fixture(scope="module")
def requests(corpus):
    paths = sorted(path for path in (corpus / "sessions").rglob("*") if path.is_file())
    talks = [
        talk for path in paths for talk in read_log(path.name, path.read_bytes()).conversations
    ]
    assert len(talks) >= len(paths) > 0
    return [
        Request((system(t.system), *t.messages, user("Well?")), t.tools, len(t.messages) + 1)
        for t in talks
    ]


@pytest.mark.parametrize("vendor", VENDORS)
def test_every_log_replays_validly_with_its_text_in_order(requests, vendor):
    for request, asked in zip(requests, received(vendor, *requests), strict=True):
        if vendor in ONE_FOR_EACH_SDK_TYPE:
            validate(VENDORS[vendor], asked.body)
        text, place = asked.text, 0
        for message in request.messages:
            place = text.index(message.text.strip(), place)
