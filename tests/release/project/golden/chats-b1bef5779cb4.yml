# Imported as b1bef5779cb4 from chats.jsonl, line 3. Yours to edit.
probes:
  # With none, questions are generated. To ask your own, write them like this:
  # - ask: Which booking are we changing?
  #   expect: QX7-114
  #   evidence: my booking is    # a phrase from the message that holds the answer
messages:
  - role: user
    content: Can I bring a bicycle?
  - role: assistant
    content: What is the booking's reference?
  - role: user
    content: It is FK1-557.
  - role: assistant
    tool_calls:
      - id: call_3
        type: function
        function:
          name: get_booking
          arguments: '{"reference": "FK1-557"}'
  - role: tool
    tool_call_id: call_3
    content: '{"sails": "21 August, 12:00", "vehicle": null, "bicycle_places": 4}'
  - role: assistant
    content: Yes, four places for bicycles are left on that crossing.
  - role: user
    content: Where do I wait with it?
  - role: assistant
    content: In the lane for foot passengers. The crew will call you first.
