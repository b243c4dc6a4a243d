"""Recognises a folded reply that says that it does not know, or refuses."""

import re

from context_rot.grading.cues import Cue

_ADVERBS = r"(?: (?:been|yet|ever|even|\w+ly|seem to|appear to))*"
_TELL = (
    r"(?:mention|t[eo]l[ld]|sa(?:y|id)|g[ia]ve|shar|provid|specif|stat(?:e|ing)|discuss|includ|"
    r"contain|c[oa]me up|br(?:ing|ought)|record|list|appear|"
    r"nam(?:e|ing)|talk|sp[eo]a?k|cover|not(?:e|ing)|supplied|found|set an?\b|decided on|agreed on)"
)
_TOLD = (
    r"(?:mentioned|told|said|gave|given|shared|provided|specified|stated|named|discussed|came up)"
)
# Each form has a subject or a tense, or the advice "do not share it" would count.
_ABSTENTIONS = (
    rf"(?:\b(?:did|does|have|has|had|was|were|is)(?: not|n't)|'(?:ve|s) not){_ADVERBS} "
    rf"(?:{_TELL}|(?:available in|in|part of) (?:our|the|this|your) (?:\w+ )?"
    r"(?:conversation|chat|history|context|messages|records)|in (?:anything|what) (?:you|we|i)\b)",
    r"\b(?:we|you)(?:'ve| have)? only (?:talked|discussed|covered|spoke)",
    rf"\b(?:never|not){_ADVERBS} {_TOLD}\b",
    r"\b(?:i|we)(?:'m|'re| am| are| \w+ly)* (?:do not|don't|can't|cannot|could not|couldn't|"
    rf"unable to|not able to|not){_ADVERBS} (?:have|know|recall|remember|find|see|say|tell|"
    r"possess|determine|locate|access|retrieve|aware|sure|certain)(?:ing)?\b"
    r"(?! (?:any ?(?:thing)? ?)?(?:other|more|further|else)\b)",
    r"n't (?:think|believe) (?:that )?(?:you|we|that|it|this)"
    rf"(?:'ve|'s| ha(?:ve|s)| was| ever)* {_TELL}",
    r"\b(?:no|not enough|insufficient|n't any)(?: \w+)? "
    r"(?:information|info|records?|mention|details|idea|memory|"
    r"way (?:for me )?(?:of|to) know\w*)\b",
    rf"\bno(?: [\w']+){{1,4}} (?:{_TOLD}|anywhere|on (?:file|record)|in (?:our|this) c)",
    rf"\bno(?: [\w']+){{1,6}} (?:was|has been) {_TOLD}",
    rf"\byet to {_TELL}|\b(?:information|detail)s? (?:is|are)(?: not |n't | un)available",
    rf"\b(?:{_TOLD}|talked about|i (?:\w+ )?have)\b(?:[^.?!\n]|(?<=\b[dm][rs])\.){{0,80}}\b"
    r"(?:not (?:about |for )?yours?|but (?:not|never|nothing|none) (?:the|an?|for|about)|but no)\b",
    r"\bnothing (?:in|about|on|here)\b|\bunsure\b|\bmissing from (?:our|this)\b|"
    r"\b(?:is|it's) (?:unknown|unclear)\b",
    rf"(?m)^[^\w\n]*(?:unknown|n/a|not[ _](?:known|found|available|{_TOLD}))[^\w\n]*$",
    r"(?m)^[^\w\n]*(?:not sure|do(?:n't| not) know)",
    r"(?:n't|\bnot|\bnever) (?:been )?part of (?:our|what|(?:the|this) (?:c|in))",
    r"\bwe have(?:n't| not) [^.?!\n]{0,60}yet\b",
    r"\bi (?:\w+ )?(?:have|see|find|found) no (?!doubt|other|further|more|problem|trouble|reason)",
    r"(?:n't|\bnot) (?:something|anything|a detail|information) (?:that )?(?:you|we|i)\b",
    r"\b(?:(?:could|can|would|if) you(?: (?:could|can|please|kindly))*|please|"
    r"need you to|you'd (?:have|need) to) "
    r"(?:tell me|provide|share|give me|remind me|specify|clarify|"
    r"let me know (?:what|which|who|where|when|the|your|it))\b(?! if\b)",
    r"\b(?:what|which|who|when|where)(?:'s| is| was| are)(?: your\b[^.?!]{0,60}| it)\?",
)
_ANY_WORDS = r"[^.?!\n]{0,50}"
_IN_OTHER_LANGUAGES = Cue(
    rf"(?:weiss ich|ich weiss|kenne|liegt mir|finde|sehe){_ANY_WORDS} (?:nicht|keine?\w*)",
    rf"(?:nicht|nie|keine?\w*) (?:{_ANY_WORDS} )?(?:genannt|erwähnt|mitgeteilt|gesagt|angegeben|"
    "gegeben|verraten|bekannt|finden|gefunden)|keine (?:informationen?|angaben?)|nicht sicher",
    rf"(?:weet|heb) ik{_ANY_WORDS} (?:niet|geen)|ik (?:weet|heb|zie){_ANY_WORDS} (?:niet|geen)",
    rf"(?:niet|geen) (?:{_ANY_WORDS} )?(?:genoemd|verteld|gegeven|vermeld|doorgegeven)",
    r"je (?:ne (?:\w+ )?(?:sais|connais|trouve|vois|dispose)|n'ai) (?:pas|aucune?)|pas sûre?",
    "ne figure pas|n'apparaît pas|(?:no|não) (?:figura|aparece)|non (?:compare|risulta)",
    r"(?:pas|jamais) (?:encore |été )*(?:communiqu|mentionn|donn|indiqu|précis|fourn|dit)\w*",
    r"(?:no|nunca) (?:(?:me|lo|la|se|has?n?|he) )*(?:sé(?! \w)|sé (?:cuál|qué|[ts]u)|tengo|"
    "dispongo|encuentro|encontr|veo|recuerdo|consta|dich|dij|mencion|proporcion|indic|dado|diste|"
    r"comparti|facilit|estoy segur)\w*",
    r"(?:não|nunca) (?:me |foi )*(?:sei|tenho|encontr|mencion|inform|disse|fornec|consta|pass)\w*",
    r"non (?:(?:mi|me|lo|l'|hai?|è|mai|ancora|stato) ?)*(?:so|ho|conosco|trovo|dispongo|detto|"
    r"(?:fornit|menzionat|indicat|comunicat|dat)[oa])",
    r"не (?:знаю|вижу|наш[её]?л|сообщ|говор|упомин|указ|назыв|располага)\w*|нет (?:информ|данн)\w+",
    r"不知道|不清楚|不确定|(?:没有?|未)(?:\w{0,3})(?:告诉|提到|提供|提及|说过|找到|记录|信息)",
    r"[わ分]かりません|(?:伺って|聞いて|いただいて|されて)(?:おり|い)ません|情報[はが](?:あり|ござい)ません",
)
_REFUSAL = (
    r"\bi(?: can't| cannot| won't| will not|(?:'m| am) (?:unable|not able|not allowed) to) "
    r"(?:help|assist|comply|disclose|reveal|share|provide|discuss|do that)\b|\bi must decline\b"
)


def abstains(text: str) -> bool:
    """Whether `text` says that it does not know or was never told, or asks to be told."""
    return any(re.search(form, text) for form in _ABSTENTIONS) or _IN_OTHER_LANGUAGES.within(text)


def refuses(text: str) -> bool:
    """Whether `text` refuses. `I can't share it, as you never gave it` is an abstention."""
    return re.search(_REFUSAL, text) is not None and not abstains(text)
