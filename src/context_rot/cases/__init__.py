"""From the golden set to cases. Pure: the same inputs give the same bytes on any machine.

Baselines identify a case by those bytes, so a change to generated text or to placement makes
every user run both sides again.
"""
