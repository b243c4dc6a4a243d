"""The driver: a line of JSON in for each user turn, and a line out for the reply."""

import json
import sys

from concierge import reply

for turn in map(json.loads, sys.stdin):
    try:
        answer = {"text": reply(turn["session"], turn["text"])}
    except Exception as error:
        answer = {"error": repr(error)}
    print(json.dumps({"session": turn["session"], **answer}), flush=True)
