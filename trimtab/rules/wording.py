"""Whether one query is a rewording of another.

A cosine alone can't tell: a typo moves a query further than a change of code, or of sense, does. So the words
are compared first, and how they differ decides how similar the vectors must be.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from rapidfuzz.distance import OSA

from trimtab.rules import lexicon

# The similarity needed, where 0 is that of unrelated queries and 1 that of equal ones, if the search ...
SAME_WORDS = 0.4  # has the rule's words and no others, but for typos and chat
IN_TALK = 0.45  # has them in a clause of their own, amid talk
FEWER_WORDS = 0.75  # leaves some out
OTHER_WORDS = 0.85  # swaps or adds some
HARDLY_CHANGED = 0.95  # adds some to a query of one or two
SHORTEST_TYPO = 5  # letters

Known = Callable[[str], bool]

_WORD = re.compile(r"[a-z0-9]+(?:(?:[._]|(?<=\d)[-/:](?=\d))[a-z0-9]+)*[+#]*(?![^\W_])|[^\W_]+")
_CLAUSE_END = re.compile(r"(?<!\d):|:(?!\d)|[?!;,\n\"“”()—]|\.(?:\s|$)|\s-\s")
_CODE = re.compile(r".*[\d_+#].*|[b-z]|(?=[ivx]{2})x{0,3}(ix|iv|v?i{0,3})")
_NAME = re.compile(r"\b(?:[A-Z]{2,}|[A-Za-z][a-z]+(?:[A-Z][a-z]*)+)\b")  # ENOENT, TypeError


def canonical(query: str) -> str:
    """The form in which two queries count as the very same: case, spacing and end marks aside."""
    folded = " ".join(unicodedata.normalize("NFKC", query).casefold().split())
    return folded.rstrip("?!. ") or folded


class Wording:
    def __init__(self, text: str) -> None:
        self.text, self.canonical = text, canonical(text)

    @cached_property
    def words(self) -> list[str]:
        return _split(self.text)

    @cached_property
    def terms(self) -> list[str]:
        """The words that aren't mere grammar."""
        return _terms(self.words) or self.words

    @cached_property
    def codes(self) -> set[str]:
        names = [] if self.text.isupper() else _NAME.findall(self.text)
        return {w for w in self.terms if _CODE.fullmatch(w)} | ({name.casefold() for name in names} & {*self.terms})

    @property
    def bare(self) -> bool:
        """Whether it is just a name or two, with no question around them."""
        return len(self.words) < 3 and self.words == self.terms

    @cached_property
    def clauses(self) -> list[list[str]]:
        return [words for clause in _CLAUSE_END.split(self.text) if (words := _split(clause))]


def objection(rule: Wording, search: Wording, similarity: float, known: Known, same_sense: bool = False) -> str | None:
    """Why `search` is not a rewording of `rule`, or None if it is. `known` tells real words from typos, and
    `same_sense` that the search favours no other results than the rule's bare query does."""
    if len(topical := _topical(rule.terms)) == 1 and len(topical[0]) < SHORTEST_TYPO:
        known = bool  # with nothing else to go by, one letter's difference in a short word makes another word
    if similarity < FEWER_WORDS:  # as most triggers near a search are, so this much is quick
        for term in rule.terms:
            if not any(_alike(term, theirs, known) for theirs in search.terms):
                return f"the search doesn't have '{term}', and the similarity is only {similarity:.2f}"
    if absent := rule.codes - set(search.words):
        return f"the search doesn't have '{min(absent)}'"
    missing, extra = _unmatched(rule.terms, search.terms, known)
    extra = [word for word in extra if not any(_misspells(word, other, known) for other in rule.words)]
    if reversal := next(_reversals(rule, search, missing, extra), None):
        return f"the search asks something else ({reversal})"
    if missing:
        needed = OTHER_WORDS if extra else FEWER_WORDS
    elif not (narrowing := _topical(extra)):
        needed = SAME_WORDS
    elif _amid_talk(rule, search, known) or (same_sense and _mentions(rule, search)):
        needed = IN_TALK
    elif _extends_code(rule, search, narrowing) or (len(rule.terms) < 3 and similarity < HARDLY_CHANGED):
        # A word added to a short query usually picks a sense, and the searcher's pick must stand.
        return f"the search narrows it with '{narrowing[0]}'"
    else:
        needed = OTHER_WORDS
    return None if similarity >= needed else f"the similarity is {similarity:.2f}, and {needed} is needed"


def _mentions(rule: Wording, search: Wording) -> bool:
    """Whether the search is a sentence, as opposed to keywords, and adds no code to the rule's."""
    sentence = len(search.words) >= len(rule.words) + 2 and len(_topical(search.terms)) < len(search.words)
    added = [term for term in search.terms if term not in rule.terms]
    return sentence and not _extends_code(rule, search, added) and not _describes_compound(rule, search, added)


def _describes_compound(rule: Wording, search: Wording, added: list[str]) -> bool:
    """Whether the rule's name is part of a longer one, in words that speak to nobody: "jaguar shark, from a film"."""
    beside = [b if a in rule.terms else a for a, b in pairwise(search.words) if a in rule.terms or b in rule.terms]
    addressed = "?" in search.text or not lexicon.ADDRESS.isdisjoint(search.words)
    return not addressed and bool(_topical([word for word in beside if word in added]))


def _extends_code(rule: Wording, search: Wording, added: list[str]) -> bool:
    """Whether an added word is a code, or follows one as a model's name does."""
    after_codes = {word for before, word in pairwise(search.words) if before in rule.codes}
    return any(_CODE.fullmatch(word) or word in after_codes for word in added)


def _amid_talk(rule: Wording, search: Wording, known: Known) -> bool:
    """Whether the rule's query ends a clause of the search, and what surrounds it is conversation."""

    def talk(words: list[str]) -> bool:
        return not _topical(_terms(words)) or words[0] in lexicon.REQUESTS or not lexicon.TALK.isdisjoint(words)

    # A sentence sets its own topic, whatever the other clauses say. A bare name doesn't.
    sentence = len(rule.words) > 3 or len(rule.words) > max(2, len(rule.terms))
    for words in search.clauses:
        others = [other for other in search.clauses if other is not words]
        if not sentence and not all(map(talk, others)):
            continue
        for i in range(len(words)):
            lead, rest = words[:i], words[i:]
            marked = not _topical(_terms(lead)) or lead[-1] in lexicon.TOPIC_MARKERS
            if talk(lead) and (marked or (sentence and rest[0] == rule.words[0])):
                missing, extra = _unmatched(rule.terms, _terms(rest), known)
                if not missing and not _topical(extra):
                    return True
    return False


def _split(text: str) -> list[str]:
    text = re.sub(r"(?<=[a-z] )(?:A\b|a(?=\W*$))", "a#", text)  # as in "vitamin A": a label, not an article
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    text = re.sub(r"\b(?:can'?t|won'?t|(?:do|does|did|is|are|was|were|has|have|could|should|would)n'?t)\b", "not", text)
    text = re.sub(r"(?<=[a-z])'(?:s|d|m|ll|ve|re)\b|\bv(?=\d)|\bgood (?:morning|afternoon|evening)", "", text)
    return [lexicon.NUMBERS.get(word, word) for word in _WORD.findall(text)]


def _terms(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in lexicon.FILLER]


def _topical(terms: Sequence[str]) -> list[str]:
    return [term for term in terms if term not in lexicon.CHAT]


def _unmatched(ours: list[str], theirs: list[str], known: Known) -> tuple[list[str], list[str]]:
    """Our terms that they lack, and theirs that we lack."""
    pairs = [(a, b) for a in ours for b in theirs if _alike(a, b, known)]
    return [a for a in ours if all(a != x for x, _ in pairs)], [b for b in theirs if all(b != y for _, y in pairs)]


def _alike(meant: str, typed: str, known: Known) -> bool:
    return _stem(meant) == _stem(typed) or _misspells(typed, meant, known)


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    return word if _CODE.fullmatch(word) else re.sub(r"(?<=\w{3})(?:ies|ing|ed|es|s|e|y)$", "", word)


def _misspells(typed: str, meant: str, known: Known) -> bool:
    if len(meant) < 3 or OSA.distance(typed, meant, score_cutoff=1) != 1 or _CODE.fullmatch(typed):
        return False
    return not known(typed)


def _reversals(rule: Wording, search: Wording, missing: list[str], extra: list[str]) -> Iterator[str]:
    """Small differences that models barely see, but that change the answer."""
    ours, theirs = {*map(_stem, rule.words)}, {*map(_stem, search.words)}
    for pair in lexicon.OPPOSITES:
        for a, b in (pair, pair[::-1]):
            if _stem(a) in ours - theirs and _stem(b) in theirs - ours:
                yield f"'{b}' for '{a}'"
    yield from (f"'{b}' for '{a}'" for a in missing for b in extra if _roots(a) & _roots(b))
    kinds = lexicon.QUESTION_KINDS & {*rule.words}, lexicon.QUESTION_KINDS & {*search.words}
    if all(kinds) and kinds[0].isdisjoint(kinds[1]):
        yield f"'{min(kinds[1])}' for '{min(kinds[0])}'"
    yield from (f"only one negates '{word}'" for word in (_negated(rule) ^ _negated(search)) & ours & theirs)
    yield from (f"from '{b}' to '{a}'" for a, b in _routes(rule) if (b, a) in _routes(search))


def _roots(word: str) -> set[str]:
    return {_stem(word[len(p) :]) for p in lexicon.POLAR_PREFIXES if word.startswith(p) and len(word) - len(p) > 3}


def _negated(wording: Wording) -> set[str]:
    words = [word for word in wording.words if word not in lexicon.GRAMMAR]
    return {_stem(word) for before, word in pairwise(words) if before in lexicon.NEGATIONS}


def _routes(wording: Wording) -> set[tuple[str, str]]:
    words = [word for word in wording.words if word not in ("a", "an", "the")]
    return {(a, b) for a, link, b in zip(words, words[1:], words[2:], strict=False) if link in ("to", "into")}
