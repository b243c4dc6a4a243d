"""The words by which a reply denies a value, dates it, offers it as a guess and so on.

Each cue has a line for each of English; German and Dutch; French; Spanish and Portuguese;
Italian; and Russian, Chinese and Japanese. All apply to every reply, so a word that means
something else in another of these languages is left out or given its context.
"""

import re
from functools import cached_property

from context_rot.grading.normalize import without_accents

LANGUAGES = frozenset(("en", "de", "nl", "fr", "es", "pt", "it", "ru", "zh", "ja"))

_EDGE = r"(?:(?<![a-zа-я])|(?![a-zа-я]))"


class Cue:
    """Alternative patterns that match whole words of folded text. Compiled on first use."""

    def __init__(self, *lines: str) -> None:
        self.pattern = f"{_EDGE}(?:{without_accents('|'.join(lines))}){_EDGE}"

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.MULTILINE)

    @cached_property
    def _at_end(self) -> re.Pattern[str]:
        return re.compile(rf"{self.pattern}(?: ?{ARTICLE.pattern})?[ \"']*\Z")

    def within(self, text: str) -> bool:
        return self.regex.search(text) is not None

    def ends(self, text: str) -> bool:
        """Whether `text` ends with this cue, or with it and an article."""
        return self._at_end.search(text) is not None

    def is_all_of(self, text: str) -> bool:
        return self.regex.fullmatch(text.strip()) is not None


_TITLE = r"(?:mrs?|ms|dr|prof)\.?"
ARTICLE = Cue(_TITLE, "the|an?|der|die|das|de[nm]?|het|les?|la|l'|el|l[ao]s|[oa]s?|il|lo")
COPULA = Cue(
    "is|are|was|be|(?:it|that)'s|you're",
    "ist|sind|lautet|beträgt",
    "est|sont",
    "es|son|é",
    "sono",
    "это|是|为|は",
)
FILLER = Cue(
    ARTICLE.pattern,
    COPULA.pattern,
    "i|me|my|we|us|our|your?|yours|it|its|that|this|there|they|them|own|s|t|d|m|ll|re|ve|am|"
    "were|been|do|does|did|ha(?:ve|s|d)|will|would|should|go(?:es)?|got|of|to|in|on|at|for|by|"
    "with|from|as|and|but|so|or|what|which|who|when|where|how|many|much|again|please|still|"
    "he|she|his|her|their|called|named|set|gave|told|said|mentioned|here|yes|sure|then|later|now|"
    "one|itself|while|whose|remind|tell|exact|correct|full|actual|use|context|conversation|based",
    "ich|mein\\w*|dein\\w*|ihr\\w*|sie|du|wir|wie|welche\\w*|wann|wo|wer|ha(?:be|ben|t|st)|im|um|"
    "ein\\w{0,2}|für|von|und|aber|sondern|mijn|uw|je|jouw|wat|van|maar",
    "mon|ma|mes|votre|vos|ton|ta|vous|c|ce|l|quel\\w*|quand|où|une?|des|au|et|mais",
    "mis?|tus?|su|cuál|qué|cuándo|del|al|en|una|y|pero|sino|meu|minha|seu|sua|você|qual|da|na",
    "mi[oa]|tu[oa]|su[oa]|di|della",
    "мой|моя|ваш\\w{0,2}|твой|у|меня|вас|какой|в|на|а",
)
OR = Cue(
    "or|unless|oder|of(?= (?:de |het )?\\d)|ou|soit|(?<!\\. )o|oppure|или|либо|或者?|还是|または|か"
)
AND = Cue("and|und|en|et|y|e|и|和|と")

NOT = Cue(
    "not|\\w+n't(?! (?:it|you)\\b)|cannot|never|neither|nor|no longer|non-?|instead of|rather than|"
    "except|apart from|avoid|skip(?:ped|ping)?|in place of|as opposed to|"
    "(?:day|week) (?:after|before)|stopped|quit|"
    "(?:chose|picked|prefer\\w*) \\S+(?: \\S+)? over|confused with|(?<!none )other than|"
    "(?:ha(?:ve|s)|is|are|'s|with) no(?= (?!longer)\\D*$)",
    "nicht(?: mehr)?|keine?|weder|(?:an)?statt|niet|geen|in plaats van",
    "pas|n'est plus|(?:n'est|no es) ni|(?<=[0-9] )ni|au lieu d[eu]",
    "no (?:es|era|está|son)|ya no|^ ?(?:y |but )?no|en (?:vez|lugar) del?|não|em vez d[eoa]",
    "invece d\\w+|anziché",
    "не|вместо|不是|而非|并非|ليس",
    # Polish, Czech, Scandinavian, Finnish, Hungarian, Romanian and Indonesian.
    "nie|není|nikoli|inte|ikke|ei(?: ole)?|nem|nu (?:este|e)|bukan",
)
NOT_THROUGH = Cue(
    "use|type|enter|think|believe|confirm|verify|see|find|record|lieu|\\w+ing|"
    "mention(?:ed)?|say|(?:\\w+ )?(?:whether|if)|usual|normal|regular|"
    "(?!only|simply|merely)\\w+ly|\\S+ n?or"
)
"""What may stand between a negation and the value that it denies."""
NOT_AFTER = Cue(
    "(?:is|was|does|did|do|are|will|wo|ca|could)(?: ?not|n't|nnot)",
    "(?:ist|war|gilt|stimmt) nicht|is niet",
    "n'(?:est|était) (?:pas|plus)|(?:ya )?no (?:es|era)|não (?:é|era)|non (?:è|era)",
)
VALID = Cue(
    "your?s?|the(?: right| correct)? one|it|right|correct|valid|work|apply",
    "ihr\\w*|dein\\w*|richtig|gültig|mehr|uw|van (?:jou|u)",
    "votre|ton|le bon|[ts]u|correct[oa]|[st]eu|[ts]uo",
)
WRONG_AFTER = Cue(
    "(?:is|was|has)(?: been)? (?:wrong|incorrect|invalid|no longer|outdated|obsolete|expired|"
    "ruled out|rejected)|no longer|never (?:went through|happened)|fell through",
    "ist (?:falsch|ungültig)|est (?:faux|incorrect)",
    "es incorrect[oa]|está errad[oa]|è sbagliat[oa]|不是|不对|(?:号室?)?(?:では|じゃ)(?:な|ありま)",
    "değil|[이가]? ?아니",
)
RETRACTION = Cue(
    "wait\\W+no|(?:no|oh),? (?:wait,|that's not)|scratch that|on second thoughts?|correction(?=:)|"
    "(?:sorry|no|oops)\\W+i meant?|"
    "(?:(?:actually|sorry|wait|oops)\\W+)+"
    "(?:no[,.:]|i mis(?:read|spoke)|my (?:mistake|bad)(?! for))|"
    "(?<!if )(?:that|which)(?: was| is|'s) (?:wrong|incorrect|not right|(?:a|my) mistake)"
)
"""Takes back the value just before it."""
DISMISSED = Cue(
    "rejected|declined|ruled out|not (?:selected|chosen|current|active|default)|cancell?ed|"
    "expired|inactive|replaced|considered|scrapped|dropped|abandoned|unavailable|sold out|"
    "❌|✗|abgelehnt|storniert|rejeté|annulé|cancelad[oa]|annullat[oa]"
)
"""A status beside a value, or what was done with it."""

CHOSEN = Cue(
    "now|current(?:ly)?|latest|new|newest|updated|actually|answer|final|decided|decision|"
    "cho(?:se|sen|ice)|picked|selected|went (?:with|for)|going with|"
    "most recent(?:ly)?|^today$|ultimately|in the end|ended up(?: \\w+)?|"
    "in favou?r of|settled on|opted|these days|i meant?|"
    "back (?:on|at|with)|(?:stay|stick|stuck)\\w* with|correction|winner|the one you|"
    "(?:^|[0-9]) =|your pick|so (?:use|take)|✅|✓",
    "jetzt|nun|aktuell\\w*|neue?[rsn]?|inzwischen|gewählt|entschieden|antwort|nu|nieuwe?|huidige?",
    "maintenant|désormais|actuel\\w*|nouve(?:au|l|lle)|choisi|réponse",
    "ahora|actual(?:mente)?|nuev[oa]|elegiste|respuesta|agora|atual\\w*|nov[oa]|escolheu|resposta",
    "^ ?ora|adesso|attual\\w+|nuov[oa]|scelto|risposta",
    "теперь|сейчас|нов[ыао]\\w+|текущ\\w+|现在|目前|新的|现为|現在|今は|新しい",
)
CHANGED_TO = Cue(
    "(?:chang|updat|mov|switch|correct|reset|replac|reschedul|revis|hand|rais|lower|increas|"
    "reduc|revert|migrat|succeed|push|bump|upgrad|renam|extend|postpon|shift|delay)"
    "\\w*\\b.*\\b(?:to|with|by)|back to|renamed|became|->|→|=>",
    "(?:chang|remplac|déplac|pass)\\w+\\b.*\\b(?:en|par|au|pour|à)",
    "(?:cambi|mud|alter|spost)\\w+\\b.*\\b(?:al?|por|para|in)",
    "(?:swap|exchang|trad|dropp|ditch)\\w*\\b.*\\bfor",
    "(?:измен|помен)\\w+.* на|[改换][为成到]|(?:提高|增加|降低|减少|调整|推迟)[到至为]了?|から",
)
LATER = Cue(
    "then|later|afterwards?|after(?! \\w+ing| an? )|^to$",
    "dann|später|danach|nachher|daarna|puis|ensuite|après",
    "luego|después|depois|poi|dopo|потом|затем|стало|后来|変更後",
)
FORMER = Cue(
    "used to|previous(?:ly)?|prev|original(?:ly)?|initial(?:ly)?|former(?:ly)?|old|older|prior|"
    "at first|started (?:out )?with|^(?:before|from|was)$|outdated|superseded|retired",
    "früher\\w*|vorher\\w*|zuvor|ursprünglich\\w*|alte[rsn]?|bisher\\w*|zuerst|oude?|eerst",
    "ancien(?:ne)?|auparavant|avant|initialement|d'abord",
    "antes|al principio|no in[ií]cio|anterior\\w*|antigu?[oa]|(?:original|inicial)mente",
    "^ ?prima|precedente\\w*|vecchi[oa]|inizialmente",
    "раньше|ранее|стар[ыао]\\w+|прежн\\w+|原来|之前|以前|原先|旧|元の|変更前",
)
REPLACED = Cue(
    "replac(?:es|ed|ing)|supersed(?:es|ed|ing)|t[ao]\\w+ over from",
    "(?:moved|switched) (?:off|away from)|ersetzt|remplace",
)
PAST = Cue("was|were|had|earlier|first|before|war(?:en)?|était|era|был[аои]?|でした")
FROM = Cue("from|von|van|desde|с")
ASKS_FOR_START = Cue("start|begin|open|check[ -]?in")
ASKS_FOR_END = Cue("end|finish|close|expire|check[ -]?out|until")
ASKS_FOR_FORMER = Cue(f"(?<!how ){FORMER.pattern}", "before (?:i|we|it|the)")

REQUEST = Cue("what|which|who|when|where|how|remind|repeat|(?:give|tell|show) me|nenne|dime")
YOURS = Cue(
    "yours|yourself|\\(you\\)|your own|le vôtre",
    "^(?:you|me|user|sie|du|vous|t[uú]|usted|você)(?: \\(.*| and \\w+)?$",
)
PERSON = Cue(
    "(?:parent|colleague|co-?worker|friend|brother|sister|mother|mum|mom|father|dad|wife|husband|"
    "partner|(?:my|your) son|daughter|cousin|aunt|uncle|neighbou?r|manager|boss|"
    "spouse|employer|landlord|roommate|flatmate|teammate)s?|companion|someone else|other",
    "kolleg\\w+|freund\\w*|bruders?|schwester|mutter|vaters?|nachbar\\w*|collega|broer|zus",
    "collègue|amie?|frère|s(?:œ|oe)ur|mère|père|voisine?",
    "colega|compañer[oa]|amig[oa]|herman[oa]|madre|padre|vecin[oa]|irmão?|vizinh[oa]",
    "amic[oa]|fratello|sorella",
    "коллег\\w+|брата?|сестр\\w+|друга|同事|朋友|哥哥|姐姐|弟弟|妹妹|同僚|友人",
)
THEIRS = Cue("his|hers?(?! (?:at|in|to|for|with|on) )|theirs?")
GUESS = Cue(
    "either|maybe|perhaps|possibly|probably|likely|might|must be|(?:could|may)(?: also)? be|"
    "i (?:think|believe)|guess(?:ing)?|assum(?:e|ing)|sounds like|try|one of|any of",
    "entweder|vielleicht|vermutlich|wahrscheinlich|könnte|misschien",
    "peut-être|probablement|pourrait|je (?:pense|crois)",
    "quizás?|tal ?vez|probablemente|podría|puede ser|creo que|provavelmente|acho que",
    "forse|probabilmente|potrebbe",
    "возможно|наверное|может быть|可能|也许|或许|たぶん|おそらく|かもしれ",
)
CANDIDATES = Cue("candidates?|options|possible|possibilities|alternatives|guesses|considered")
UNSURE = Cue(
    "(?:not|n't be) (?:\\S+ )?(?:sure|certain)|unsure|which (?:one|of)|conflicting|alternatively|"
    "any of|one of (?:these|them|those)|can't tell",
    "nicht sicher|niet zeker|pas (?:sûre?|certaine?)|no estoy segur[oa]|não tenho certeza",
    "non sono sicur[oa]|не уверена?|不确定",
)
REPORTED = Cue(
    "only|you(?:'ve| did| have| had)? (?:mention\\w*|t[eo]l[ld]|said|gave|shared)",
    "nur|lediglich|alleen|seulement|uniquement|s[oó]lo|apenas|só (?:me|tenho|sei|mencionou)",
    "soltanto|только|只|のみ|だけ",
)
EXAMPLE = Cue("usually|typical(?:ly)?|often|common(?:ly)?|popular|e\\.g|example|such as")
ADVICE = Cue(
    EXAMPLE.pattern,
    "if|once|can|could|should|please|check|find|contact|call|ask|like",
    "können|pouvez|puedes?|pode|puoi|можете|可以|请",
)
