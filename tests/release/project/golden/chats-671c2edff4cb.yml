# Imported as 671c2edff4cb from chats.jsonl, line 2. Yours to edit.
probes:
  # With none, questions are generated. To ask your own, write them like this:
  # - ask: Which booking are we changing?
  #   expect: QX7-114
  #   evidence: my booking is    # a phrase from the message that holds the answer
messages:
  - role: user
    content: I would like to cancel a trip.
  - role: assistant
    content: What is the booking's reference?
  - role: user
    content: It is FK8-930.
  - role: assistant
    tool_calls:
      - id: call_2
        type: function
        function:
          name: get_booking
          arguments: '{"reference": "FK8-930"}'
  - role: tool
    tool_call_id: call_2
    content: '{"sails": "9 July, 06:15", "paid_eur": 142, "refundable": true}'
  - role: assistant
    content: You would get 142 euros back. Shall I cancel it?
  - role: user
    content: Not yet, I will think it over.
  - role: assistant
    content: Of course. Nothing has been changed.
