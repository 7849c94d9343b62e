"""An autoencoder on a language model's residual stream. Imports torch: for a worker."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.arrays import Floats, largest
from trimtab.concepts.catalogue import Dictionary
from trimtab.concepts.sae import Sae
from trimtab.errors import InvalidInput
from trimtab.generation.calibration import calibrated
from trimtab.generation.model import LanguageModel
from trimtab.generation.settings import ChatSettings
from trimtab_indexer.dictionary import fit, label
from trimtab_indexer.naming import activations
from trimtab_indexer.pretrained import load_sae, sae_folder

WINDOW = 24  # tokens. Their mean state is of a topic, where one token's is mostly of that token
NEARBY = 3  # tokens on each side of one, for naming what it activates
EXAMPLES = 8

_model = cache(LanguageModel)


def prepare(
    chat: ChatSettings, device: str, folder: Path, source: str | None, layer: int | None
) -> tuple[Sae | None, int]:
    """The pretrained autoencoder, if there is a `source`, and the layer whose output is to be read."""
    model, sae = _model(chat, device), None
    if source:
        sae = load_sae(place := sae_folder(source))
        config = json.loads((place / "cfg.json").read_bytes())
        config |= config.get("metadata") or {}  # where SAELens has kept these since version 6
        layer = _trained_on(config, place) if layer is None else layer
        if len(sae.bias) != model.width:
            raise InvalidInput(
                f"That autoencoder is for {len(sae.bias)} dimensions, and {model.name} has {model.width}. Use one "
                "that was trained on this model's residual stream.",
                "sae",
            )
        if (config.get("model_from_pretrained_kwargs") or {}).get("center_writing_weights"):
            # It saw states less their own mean, as TransformerLens gives them.
            sae = replace(sae, detectors=sae.detectors - sae.detectors.mean(axis=1, keepdims=True))
    elif layer is None:
        layer = calibrated(model, folder).theme_layer
    if not 0 <= layer < len(model.blocks):
        raise InvalidInput(f"{model.name} has the layers 0 to {len(model.blocks) - 1}, and not {layer}.", "layer")
    return sae, layer


def read(
    chat: ChatSettings, device: str, texts: list[str], layer: int, each_token: bool
) -> tuple[list[tuple[int, str]], Floats]:
    """Snippets after their texts' positions, and their states (snippets, d): of each token, or means of windows."""
    model = _model(chat, device)
    encoded = model.tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True)
    rows = [tokens[: model.context - 1] for tokens in encoded.input_ids]
    snippets, states = [], []
    for place, (text, offsets, (x,)) in enumerate(
        zip(texts, encoded.offset_mapping, model.states(rows, [layer]), strict=True)
    ):
        parts, margin = (len(x), NEARBY) if each_token else (round(len(x) / WINDOW) or min(len(x), 1), 0)
        for span in np.array_split(np.arange(len(x)), parts) if parts else ():
            first, last = max(span[0] - margin, 0), min(span[-1] + margin, len(x) - 1)
            snippets.append((place, _whole_words(text, offsets[first][0], offsets[last][1])))
            states.append(x[span].mean(axis=0))
    return snippets, np.array(states, np.float32).reshape(-1, model.width)


def name(sae: Sae | None, texts: list[str], states: Floats) -> tuple[Dictionary, list[list[tuple[int, float]]]]:
    """A dictionary, trained first if need be, and each concept's strongest snippets with their activations."""
    dictionary = fit(texts, states, states[:0]) if sae is None else label(sae, texts, states)
    codes = activations(dictionary.sae, states).tocsc()
    columns = zip(np.split(codes.indices, codes.indptr[1:-1]), np.split(codes.data, codes.indptr[1:-1]), strict=True)
    return dictionary, [[(int(rows[i]), float(z[i])) for i in largest(z, EXAMPLES)] for rows, z in columns]


def _trained_on(config: dict[str, Any], folder: Path) -> int:
    hook = config.get("hook_name") or config.get("hook_point") or folder.name  # sparsify names the folder after it
    if found := re.fullmatch(r"(?:[\w.]+\.)?(?:blocks|layers|h)\.(\d+)(?:\.hook_resid_(post|pre))?", hook):
        return int(found[1]) - (found[2] == "pre")
    raise InvalidInput(
        f"That autoencoder reads '{hook}', which isn't known as the residual stream between two layers. If it is "
        "that, give the layer whose output it reads with --layer.",
        "sae",
    )


def _whole_words(text: str, start: int, end: int) -> str:
    """A slice, widened to the ends of the words that it cuts."""
    before, after = re.search(r"\w{0,20}$", text[: start + 1]), re.match(r"\w{0,20}", text[end - 1 :])
    assert before and after
    return text[min(start, before.start()) : max(end, end - 1 + after.end())].strip()
