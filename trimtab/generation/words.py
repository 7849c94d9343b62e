"""The few words that name a concept."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

MAX_WORDS = 3
_WORD = re.compile(r"[^\W\d_]{2,30}|\d{1,4}")
# These point at a concept, as in "references to cats", and don't name it.
_FRAMING = re.compile(
    r"(?i)about|related|relating|regarding|involving|associated|specific|various|talk(ing)?|"
    r"(reference|mention|term|word|phrase|expression|description|discussion|concept|topic|theme|instance)s?"
)


class Word(NamedTuple):
    text: str
    weight: float
    joined: bool = False  # it comes straight after the word before, as "Gate" does after "Golden"


def same_stem(a: str, b: str) -> bool:
    """Whether two words are forms of one, as far as their first letters tell."""
    short, long = sorted((a.strip().casefold(), b.strip().casefold()), key=len)
    if len(short) < 4:
        return bool(short) and long in (short, f"{short}s")
    return long.startswith(short[: max(5, len(short) - 2)])


def forms(word: str, texts: Sequence[str]) -> list[str]:
    """A word, then its other forms: those that the texts use most, its singular, and with a capital."""
    used = Counter(other for text in texts for other in _WORD.findall(text) if same_stem(word, other))
    singular = re.sub(r"(?<=..[^isu])s$", "", word) if word.islower() else word
    return list(dict.fromkeys([word, *(other for other, _ in used.most_common(2)), singular, word.capitalize()]))


def phrase_words(phrase: str, texts: Sequence[str], rarity: Callable[[str], float]) -> list[Word]:
    """A phrase's rare words, in its order, weighted by how often `texts` about it have need of them."""
    found = list(_WORD.finditer(phrase))
    used = [_WORD.findall(text) for text in texts]
    spelled = _speller(texts)

    def share(word: str) -> float:
        return sum(any(same_stem(word, other) for other in words) for words in used) / max(len(used), 1)

    def weight(word: str) -> float:
        return (0.01 + (0 if _FRAMING.fullmatch(word) else rarity(spelled(word)))) * (0.3 + share(word))

    weights = [weight(match[0]) for match in found]
    best = sorted(range(len(found)), key=lambda i: -weights[i])[:MAX_WORDS]
    kept = sorted(i for i in best if weights[i] > 0.25 * max(weights))
    return [
        Word(spelled(found[i][0]), weights[i], i - 1 in kept and phrase[found[i - 1].end() : found[i].start()] == " ")
        for i in kept
    ]


def passage_words(passages: Sequence[str], others: Sequence[str], rarity: Callable[[str], float]) -> list[Word]:
    """The rare words that most of the passages have and the others lack. Earlier passages count for more."""
    used, spelled = Counter(word.lower() for text in passages for word in _WORD.findall(text)), _speller(passages)
    having, lacking = (
        [{word.casefold() for word in _WORD.findall(text)} for text in texts] for texts in (passages, others)
    )
    counts = [1 / (4 + rank) for rank in range(len(passages))]
    scored = []
    for word in [word for word, _ in used.most_common(200) if word not in ENGLISH_STOP_WORDS and not word.isdigit()]:
        here = sum(count for count, words in zip(counts, having, strict=True) if word.casefold() in words) / sum(counts)
        there = sum(word.casefold() in words for words in lacking) / max(len(lacking), 1)
        scored.append(Word(spelled(word), (here - there) * rarity(word)))
    kept: list[Word] = []
    for candidate in sorted(scored, key=lambda word: -word.weight):
        strong = candidate.weight > (0.5 * kept[0].weight if kept else 0)
        if strong and not any(same_stem(candidate.text, word.text) for word in kept):
            kept.append(candidate)
    return kept[:MAX_WORDS]


def _speller(texts: Sequence[str]) -> Callable[[str], str]:
    """Gives a word the case that the texts give it inside a sentence."""
    counts = Counter(word for text in texts for word in re.findall(r"(?<=\w )\w+", text))
    return lambda word: max((word, word.lower(), word.capitalize(), word.upper()), key=counts.__getitem__)
