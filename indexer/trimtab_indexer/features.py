"""Give the language model concepts of its own: learned from the user's text, or from a pretrained autoencoder."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from trimtab import Trimtab
from trimtab.encoder.encoder import titled
from trimtab.errors import InvalidInput
from trimtab.generation.features import Features
from trimtab.generation.settings import ChatSettings
from trimtab.progress import Progress, silent
from trimtab.worker import Worker
from trimtab_indexer.reading import Layout, document_files, read_documents

MIN_WINDOWS = 30
BATCH = 16
_PIECE = re.compile(r"\S(?:.{0,499}(?!\S)|.{0,499})", re.DOTALL)  # what the model reads at once, cut between words
_RESIDUAL = "trimtab_indexer.residual"


def learn_features(
    trimtab: Trimtab,
    chat: ChatSettings,
    paths: Sequence[Path],
    characters: int,
    source: str | None = None,
    layer: int | None = None,
    progress: Progress = silent,
) -> int:
    """Train on a sample of the files' text, or load from `source`; name the concepts from it; return their number."""
    settings = trimtab.settings
    pieces = _sample(paths, settings.data, characters)
    with Worker(settings.threads) as worker:
        progress("Loading the language model", 0, None)
        sae, layer = worker.call(f"{_RESIDUAL}:prepare", chat, settings.device, settings.cache, source, layer)
        progress("Loading the language model", 1, 1)
        snippets, blocks = [], []
        for start in range(0, len(pieces), BATCH):
            ids, texts = zip(*pieces[start : start + BATCH], strict=True)
            found, states = worker.call(f"{_RESIDUAL}:read", chat, settings.device, texts, layer, sae is not None)
            snippets += [(ids[piece], text) for piece, text in found]
            blocks.append(states)
            progress("Reading with it", start + len(texts), len(pieces))
        if len(snippets) < MIN_WINDOWS:
            raise InvalidInput("That is too little text to learn or name concepts from. Give 600 words or more.")
        progress("Learning and naming concepts", 0, None)
        dictionary, examples = worker.call(f"{_RESIDUAL}:name", sae, [t for _, t in snippets], np.concatenate(blocks))
        progress("Learning and naming concepts", 1, 1)
    encoder = trimtab.encoder()
    meanings = encoder.embed_many(dictionary.labels, encoder.identity.query_prefix, progress, "Embedding their labels")
    Features(trimtab, chat.model).install(dictionary, layer, snippets, examples, meanings)
    return len(dictionary.sae)


def _sample(paths: Sequence[Path], data: Path, characters: int) -> list[tuple[str, str]]:
    """Pieces of about that much text, after their documents' ids, drawn evenly in one pass. Shorter ones come first."""
    draw, kept, room = random.Random(0), [], max(characters // 50, 1)
    for seen, piece in enumerate(_pieces(paths, data)):
        if seen < room:
            kept.append(piece)
        elif (place := draw.randrange(seen + 1)) < room:
            kept[place] = piece
    if not kept:
        raise InvalidInput(f"There is no text in {', '.join(map(str, paths))}.")
    draw.shuffle(kept)
    fitting = np.searchsorted(np.cumsum([len(text) for _, text in kept]), characters) + 1
    return sorted(kept[:fitting], key=lambda piece: len(piece[1]))


def _pieces(paths: Sequence[Path], data: Path) -> Iterator[tuple[str, str]]:
    for file in document_files(paths, data).files:
        for _, document in read_documents(file, Layout(skip_blank=True)):
            yield from ((document.id, piece[0]) for piece in _PIECE.finditer(titled(document.title, document.text)))
