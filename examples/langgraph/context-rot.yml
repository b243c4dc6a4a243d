# With no `setup`, the base commit borrows this folder's .venv.
lengths: [2k, 8k, 16k]
tokenizer: estimate  # needs no download
suites:
  concierge:
    app:
      command: .venv/bin/python drive.py
