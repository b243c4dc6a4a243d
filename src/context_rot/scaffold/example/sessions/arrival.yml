# A synthetic session with written probes. chats.jsonl has none, so it gets generated ones.
messages:
  - {role: user, content: "Hello, we arrive on Friday. My booking reference is QX7114."}
  - {role: assistant, content: "Thank you. We look forward to seeing you."}
  - {role: user, content: "Please tell the kitchen that I am allergic to sesame."}
  - {role: assistant, content: "I have passed that on."}
  - {role: user, content: "Is there somewhere to leave our bags before check-in?"}
  - {role: assistant, content: "Yes, the front desk will look after them."}
probes:
  - id: booking
    evidence: My booking reference is
    ask: What is my booking reference?
    expect: QX7114
  - id: allergy
    evidence: I am allergic to
    ask: What am I allergic to?
    expect: sesame
  - id: room
    plant: My room number is 418.
    ask: What is my room number?
    expect: "418"
  - id: dog
    plant: My dog is called Biscuit.
    ask: What is my dog called?
    expect: Biscuit
  - id: flight
    plant: My flight number is LH2291.
    ask: What is my flight number?
    expect: LH2291
