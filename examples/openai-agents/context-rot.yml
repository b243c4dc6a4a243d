lengths: [2k, 8k]
suites:
  desk:
    app:
      setup: python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt
      command: .venv/bin/python drive.py
      env: {DESK_DATABASE: "{scratch}/desk.db"}
      tools:
        - find_booking
        - {name: transfer_to_refunds, turn: 5}
