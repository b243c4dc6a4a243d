"""The languages that the `language` check knows: code, name, script and commonest words.

Scripts are named as Unicode names their letters. Words are needed only where a script is shared.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    script: str
    words: frozenset[str]


_TABLE = {
    "LATIN": {
        "en English": "the and is are was of to in that it you your for with this have not be on "
        "i a we can will my at as or from what do an me so no if",
        "de German": "der die das und ist nicht ein eine ich sie zu mit den von für auf es ihr "
        "ihre sind wir auch dem im in du was an wie oder bei wird haben kann",
        "fr French": "le la les et est un une des de du que pas pour vous votre je dans en il ce "
        "sur avec qui au nous ne l d à sont on a ou mais",
        "es Spanish": "el la los las y es un una de del que no por para con su en se lo al tu "
        "está como más pero a o me si son puedo usted muy",
        "pt Portuguese": "o a os as e é um uma de do da que não para com seu sua em no na você "
        "por se mais dos ao está como são mas eu ou",
        "it Italian": "il lo la gli le e è un una di del della che non per con sono in si tuo suo "
        "i a da al più ma come ho nel se ti l questo",
        "nl Dutch": "de het een en is van niet dat ik je u uw voor met op zijn te in er aan ook "
        "maar wordt naar dit die we kan als",
        "sv Swedish": "och är att det en ett som inte jag du för med på av till den har din om "
        "vi kan i från var men de",
        "da Danish": "og er at det en et som ikke jeg du for med på af til den har din om vi kan "
        "i fra var men de hvad noget meget efter mig dig",
        "no Norwegian": "og er at det en et som ikke jeg du for med på av til den har din om vi "
        "kan i fra var men de å hva noe mye etter meg deg",
        "fi Finnish": "ja on ei se että oli ovat mutta kun niin tai myös joka tämä sinun minä "
        "olen voi kanssa jos kuin ole sen hän mitä",
        "pl Polish": "i w nie na się jest to z że do jak ale dla po czy są od o co tak twój przez "
        "może a oraz jestem",
        "cs Czech": "a je se na v že to s z do není pro jak ale jsem jsou váš k o od nebo jako "
        "který by také",
        "ro Romanian": "și este în de la un o nu cu pentru că pe din sunt să care mai ce a al "
        "dumneavoastră sau se",
        "hu Hungarian": "a az és hogy nem egy van is ez meg de vagy ha csak már volt mint még "
        "kell ön",
        "tr Turkish": "ve bir bu için ile de da değil çok ne ben var olarak daha ama gibi en mi "
        "size sizin veya her olan",
        "id Indonesian": "dan yang di ini itu untuk dengan tidak adalah anda saya dari ke akan "
        "pada ada bisa atau kami dalam juga",
        "vi Vietnamese": "và là của không có bạn tôi một được cho trong này với các những để đã "
        "người sẽ khi",
        "sw Swahili": "na ya wa kwa ni za katika la kuwa cha hii yako kama lakini au sana kwamba "
        "hiyo wako mimi ili",
    },
    "CYRILLIC": {
        "ru Russian": "и в не на что я с это как вы по но для ваш он из к у от был или если "
        "так за его чтобы",
        "uk Ukrainian": "і в не на що я з це як ви по але для ваш він із до у від був або якщо "
        "так за його та є",
        "bg Bulgarian": "и в не на че аз с това като вие по но за е да се от са ще или ако той "
        "към си",
    },
    "ARABIC": {
        "ar Arabic": "في من على أن إلى هذا هذه التي الذي عن مع هو هي لا ما كان أو و",
        "fa Persian": "و در به از که این را با است برای آن یک شما من می های هم",
        "ur Urdu": "اور میں ہے کے کی کا سے کو یہ ہیں نہیں آپ پر ایک کہ نے",
    },
    "DEVANAGARI": {
        "hi Hindi": "है और के में की का से को यह हैं नहीं आप पर एक कि लिए था मैं आपका",
        "mr Marathi": "आहे आणि या हे आहेत नाही मी तुम्ही एक व ते की मध्ये साठी पण होते तो ही आपण",
        "ne Nepali": "छ र हो यो छन् छैन म तपाईं एक पनि मा को लागि थियो गर्न भने हुन्छ",
    },
    "BENGALI": {"bn Bengali": ""},
    "CJK": {"zh Chinese": ""},
    "GREEK": {"el Greek": ""},
    "GUJARATI": {"gu Gujarati": ""},
    "GURMUKHI": {"pa Punjabi": ""},
    "HANGUL": {"ko Korean": ""},
    "HEBREW": {"he Hebrew": ""},
    "HIRAGANA": {"ja Japanese": ""},
    "KANNADA": {"kn Kannada": ""},
    "MALAYALAM": {"ml Malayalam": ""},
    "TAMIL": {"ta Tamil": ""},
    "TELUGU": {"te Telugu": ""},
    "THAI": {"th Thai": ""},
}

LANGUAGES = tuple(
    Language(label[:2], label[3:], script, frozenset(words.split()))
    for script, languages in _TABLE.items()
    for label, words in languages.items()
)
