"""The encoder as the rest of Trimtab sees it, whatever runs the model."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from semantic_text_splitter import TextSplitter
from tokenizers import Tokenizer

from trimtab.arrays import Floats
from trimtab.encoder.spec import Spec
from trimtab.errors import InvalidInput
from trimtab.progress import Progress

_UNRELATED = (
    "train times to the airport",
    "what causes a migraine",
    "oak",
    "how to file a tax return",
    "who painted the ceiling",
    "printer offline",
)


class Input(NamedTuple):
    prefix: str
    text: str
    tokens: list[int]


class Runtime(Protocol):
    name: str

    def run(self, inputs: Sequence[Input]) -> Floats:
        """Unit vectors (inputs, dimensions)."""

    def close(self) -> None: ...


def titled(title: str, text: str) -> str:
    """What is embedded for a passage."""
    return f"{title.strip()} {text.strip()}".strip()


class Encoder:
    def __init__(self, spec: Spec, tokenizer: str, runtime: Runtime) -> None:
        self.identity, self.dimensions, self.max_tokens = spec.identity, spec.dimensions, spec.max_tokens
        self.runtime = runtime
        self._title_tokens = self.max_tokens * 3 // 8
        self._tokenizer = Tokenizer.from_str(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def queries(self, texts: Sequence[str]) -> Floats:
        return self.embed(texts, self.identity.query_prefix)

    def documents(self, texts: Sequence[str]) -> Floats:
        return self.embed(texts, self.identity.document_prefix)

    def embed(self, texts: Sequence[str], prefix: str, *, truncate: bool = False) -> Floats:
        """Unit vectors (texts, dimensions). A text past `max_tokens` is an error unless `truncate` is set."""
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        return self.runtime.run(self.tokenize(texts, prefix, truncate=truncate))

    def embed_many(self, texts: Sequence[str], prefix: str, progress: Progress, stage: str) -> Floats:
        """`embed` for offline work: it reports its progress, and cuts what is too long."""
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), 64):
            vectors[start : start + 64] = self.embed(texts[start : start + 64], prefix, truncate=True)
            progress(stage, min(start + 64, len(texts)), len(texts))
        return vectors

    def tokenize(self, texts: Sequence[str], prefix: str, *, truncate: bool = False) -> list[Input]:
        inputs = []
        for text in texts:
            tokens = self._tokenizer.encode(prefix + text).ids
            if len(tokens) > self.max_tokens:
                if not truncate:
                    raise InvalidInput(
                        f"The text that starts {text[:30]!r} has {len(tokens)} tokens, and "
                        f"{self.identity.model} takes {self.max_tokens}. Shorten or split it."
                    )
                encoding = self._tokenizer.encode(prefix + text, add_special_tokens=False)
                encoding.truncate(self.max_tokens - self._tokenizer.num_special_tokens_to_add(False))
                tokens = self._tokenizer.post_process(encoding).ids
            inputs.append(Input(prefix, text, tokens))
        return inputs

    def fits(self, title: str, text: str) -> bool:
        """Whether a document is short enough to be embedded whole."""
        return self._length(self.identity.document_prefix + titled(title, text)) <= self.max_tokens

    def can_head(self, title: str) -> bool:
        """Whether a title is short enough to go before each passage of a long document."""
        return self._length(self.identity.document_prefix + title) <= self._title_tokens

    def split(self, title: str, text: str) -> list[tuple[int, int]]:
        """The (start, end) of each passage: one if the document fits, or else cut at natural breaks."""
        if self.fits(title, text):
            return [(0, len(text))]
        if not self.can_head(title):
            raise InvalidInput(
                f"The title goes before each passage of a long document, so it may have {self._title_tokens} "
                "tokens at most. Move the rest into the text.",
                "title",
            )
        spans = [(start, start + len(piece)) for start, piece in self._splitter.chunk_indices(text)]
        return spans or [(0, 0)]

    def knows(self, word: str) -> bool:
        """Whether a word is common enough to be one token, as typos hardly ever are."""
        forms = (f" {word}", f" {word.title()}")
        return any(len(self._tokenizer.encode(form, add_special_tokens=False)) == 1 for form in forms)

    @cached_property
    def background(self) -> float:
        """The usual cosine between unrelated queries, which differs widely from model to model."""
        vectors = self.queries(_UNRELATED)
        return float(np.mean((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]))

    @cached_property
    def neutral(self) -> Floats:
        """The empty query: what every query has in common."""
        return self.queries([""])[0]

    @cached_property
    def _splitter(self) -> TextSplitter:
        # Half the limit leaves room for the title, and one fact is less diluted in a shorter passage.
        size = self.max_tokens // 2
        return TextSplitter.from_huggingface_tokenizer(self._tokenizer, size, overlap=size // 8)

    def _length(self, text: str) -> int:
        return len(self._tokenizer.encode(text))
