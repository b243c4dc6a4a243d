# Imported as f280a5e57469 from chats.jsonl, line 1. Yours to edit.
probes:
  # With none, questions are generated. To ask your own, write them like this:
  # - ask: Which booking are we changing?
  #   expect: QX7-114
  #   evidence: my booking is    # a phrase from the message that holds the answer
messages:
  - role: user
    content: When does check-in close for my crossing?
  - role: assistant
    content: What is the booking's reference?
  - role: user
    content: It is FK3-118.
  - role: assistant
    tool_calls:
      - id: call_1
        type: function
        function:
          name: get_booking
          arguments: '{"reference": "FK3-118"}'
  - role: tool
    tool_call_id: call_1
    content: '{"sails": "2 June, 17:45", "check_in_closes": "17:00"}'
  - role: assistant
    content: Check-in closes at 17:00, and you sail at 17:45.
  - role: user
    content: Will it sail if the wind picks up?
  - role: assistant
    content: That depends on the day. If it is called off, you can move it free of charge.
