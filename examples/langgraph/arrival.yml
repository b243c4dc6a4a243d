# A synthetic session. Its one probe keeps the run short; each case puts it amid other filler.
messages:
  - {role: user, content: "Hello, we arrive on Friday. My room number is 418."}
  - {role: assistant, content: "Welcome! Rooms are ready from three in the afternoon."}
probes:
  - {id: room, evidence: My room number is, ask: "What is my room number?", expect: "418"}
