# A synthetic session with written probes. chats.jsonl has none, so it gets generated ones.
messages:
  - {role: user, content: "Hello, we arrive on Friday. My booking reference is QX7114."}
  - {role: assistant, content: "Welcome! Rooms are ready from three in the afternoon."}
  - {role: user, content: "Is the restaurant open late? I am allergic to sesame."}
  - {role: assistant, content: "The restaurant serves until ten, and the menu marks every allergen."}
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
  - id: tea
    plant: My favourite tea is Darjeeling.
    ask: What is my favourite tea?
    expect: Darjeeling
