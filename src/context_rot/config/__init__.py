"""The keys of `context-rot.yml` and of a fixture, as typed models.

To add a key, add a field with a docstring, then run `python -m scripts.reference`. The reader, the
published schema and the reference page all come from the field. Its types are in `core.fields`.
"""
