"""How each phone is made. A diphthong counts where it starts."""

from earwise.phones.lexicon import PHONES

_CLASSES = {
    "place": {
        "labial": "P B F V M W",
        "coronal": "T D CH JH TH DH S Z SH ZH N L R",
        "dorsal": "K G NG Y",
        "glottal": "HH",
    },
    "manner": {
        "stop": "P B T D K G",
        "affricate": "CH JH",
        "fricative": "F V TH DH S Z SH ZH HH",
        "nasal": "M N NG",
        "approximant": "W L R Y",
    },
    "frontness": {
        "front": "IY IH EY EH AE",
        "central": "ER AH AY AW",
        "back": "UW UH OW AO OY AA",
    },
    "closeness": {
        "close": "IY IH UW UH",
        "mid": "EY EH ER AH OW AO OY",
        "open": "AE AY AW AA",
    },
}
_VOICELESS = ["P", "T", "K", "CH", "F", "TH", "S", "SH", "HH"]

FEATURES = {
    feature: {phone: name for name, phones in classes.items() for phone in phones.split()}
    for feature, classes in _CLASSES.items()
}
"""For each feature, the class of each phone that has it."""

FEATURES["sonorance"] = {
    phone: "obstruent"
    if FEATURES["manner"].get(phone) in ("stop", "affricate", "fricative")
    else "sonorant"
    for phone in PHONES[1:]
}
FEATURES["voicing"] = {p: "voiceless" if p in _VOICELESS else "voiced" for p in PHONES[1:]}
