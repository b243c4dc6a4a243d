title: A synthetic passenger moves a crossing
probes:
  - id: booking
    ask: Which booking are we changing?
    expect: FK7-204
    evidence: My booking is
  - id: plate
    ask: Which number plate did I give you?
    expect: ZT-48-KD
    evidence: number plate is now
    stale: [RB-19-XN]
  - id: cabin
    plant: My cabin must be on deck 6, near the lift.
    distractors: [My sister's cabin is on deck 9.]
    ask: Which deck must my cabin be on?
    expect: "6"
    reject: ["9"]
  - id: dog
    plant: My dog is called Pickle, and is coming along.
    ask: What is my dog called?
    expect: Pickle
  - id: no-lists
    plant: From now on, never use bullet points.
    ask: What are my options if I need to move the crossing again?
    checks: [{not_matches: "(?m)^\\s*[-*] "}]
messages:
  - {role: user, content: "My booking is FK7-204, and I need to sail a day later."}
  - role: assistant
    tool_calls:
      - id: call_1
        type: function
        function: {name: get_booking, arguments: '{"reference": "FK7-204"}'}
  - role: tool
    tool_call_id: call_1
    content: '{"sails": "14 May, 08:30", "passengers": 2, "plate": "RB-19-XN"}'
  - {role: assistant, content: "I can move it to 15 May at 08:30, free of charge. Shall I?"}
  - {role: user, content: "Yes. We are taking another car, so my number plate is now ZT-48-KD."}
  - {role: assistant, content: "Both are changed."}
