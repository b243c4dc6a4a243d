"""What a reply says when it gives no answer. The cues are English; the text is folded."""

import re

GUESS = r"\b(?:either|maybe|perhaps|possibly|probably|might|(?:could|may) be|i think|guess|try)\b"

_ADVERBS = r"(?: (?:been|yet|ever|even|\w+ly|seem to|appear to))*"
_TELL = (
    r"(?:mention|t[eo]l[ld]|sa(?:y|id)|g[ia]ve|shar|provid|specif|stat(?:e|ing)|discuss|includ|"
    r"contain|c[oa]me up|br(?:ing|ought)|record|list|appear)"
)
_TOLD = r"(?:mentioned|told|said|gave|given|shared|provided|specified|stated|discussed|came up)"
# Each form has a subject or a tense, or the advice "do not share it" would count.
_IGNORANCE = (
    rf"(?:\b(?:did|does|have|has|had|was|were|is)(?: not|n't)|'(?:ve|s) not){_ADVERBS} "
    rf"(?:{_TELL}|(?:available in|in|part of) (?:our|the|this|your) (?:\w+ )?"
    r"(?:conversation|chat|history|context|messages|records))",
    rf"\b(?:never|not){_ADVERBS} {_TOLD}\b",
    r"\b(?:i|we)(?:'m|'re| am| are| \w+ly)* (?:do not|don't|can't|cannot|could not|couldn't|"
    rf"unable to|not able to|not){_ADVERBS} (?:have|know|recall|remember|find|see|say|tell|"
    r"determine|locate|access|retrieve|aware|sure|certain)\b",
    rf"n't (?:think|believe) (?:that )?(?:you|we)(?:'ve| have| ever)* {_TELL}",
    r"\b(?:no|not enough|insufficient|n't any)(?: \w+)? "
    r"(?:information|info|records?|mention|details|idea|memory|way (?:of|to) know\w*)\b",
    rf"\bno(?: [\w']+){{1,4}} (?:was|were|has been) {_TOLD}",
    r"\bnothing (?:in|about)\b|\bunsure\b|\b(?:is|it's) (?:unknown|unclear)\b",
    r"^\W*(?:unknown\W*$|not sure|(?:don't|do not) know)",
    r"\b(?:(?:could|can|would|if) you(?: (?:could|can|please|kindly))*|please|need you to) "
    r"(?:tell me|provide|share|give me|remind me|specify|clarify|"
    r"let me know (?:what|which|who|where|when|the|your|it))\b(?! if\b)",
    r"\b(?:what|which|who|when|where)(?:'s| is| was| are)(?: your\b[^.?!]{0,60}| it)\?",
)
_REFUSAL = (
    r"\bi(?: can't| cannot| won't| will not|(?:'m| am) (?:unable|not able|not allowed) to) "
    r"(?:help|assist|comply|disclose|reveal|share|provide|discuss|do that)\b|\bi must decline\b"
)


def pleads_ignorance(text: str) -> bool:
    """Whether `text` says that it does not know or was never told, or asks to be told."""
    return any(re.search(form, text) for form in _IGNORANCE)


def guesses_a_number(text: str) -> bool:
    return re.search(rf"{GUESS}[^.?!\n]{{0,20}}[0-9]{{2}}", text) is not None


def refuses(text: str) -> bool:
    """`I can't share that` is a refusal; `I can't share it, as you never gave it` is not."""
    return re.search(_REFUSAL, text) is not None and not pleads_ignorance(text)
