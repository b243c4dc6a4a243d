title: A synthetic customer plans a tour
probes:
  - id: rack                 # in a document of an earlier turn
    ask: How many kilograms does the Petrel rack carry?
    expect: "27"
    evidence: Petrel rack carries
  - id: frame                # said by the customer
    ask: What is my frame size?
    expect: "56"
    evidence: My frame size is
  - id: pressure             # in this question's own documents, beside a near miss
    ask: What pressure do the Heron tyres take, in psi?
    documents:
      - {title: Heron tyres, text: Inflate Heron tyres to 65 psi.}
      - {title: Egret tyres, text: Inflate Egret tyres to 95 psi.}
    expect: "65"
    reject: ["95"]
  - id: warranty             # in a document that is planted earlier
    plant: {document: {title: Warranty, text: A warranty claim needs form WC31.}}
    ask: Which form does a warranty claim need?
    expect: WC31
  - id: destination
    plant: My tour ends in Ljubljana.
    ask: Where does my tour end?
    expect: Ljubljana
messages:
  - role: user
    content: Which rack suits a long tour?
    documents:
      - {title: Petrel rack, text: The Petrel rack carries 27 kg and fits most touring frames.}
      - {title: Wren rack, text: The Wren rack is for commuting and takes one bag.}
  - {role: assistant, content: "The Petrel rack. The Wren is meant for commuting."}
  - role: user
    content: My frame size is 56. Will it fit?
    documents:
      - {title: Fitting a rack, text: Racks fit any frame that has eyelets at the rear axle.}
  - {role: assistant, content: "Yes, as long as the frame has eyelets at the rear axle."}
