"""Read an autoencoder saved by SAELens or sparsify. Imports torch, for half-precision files: for a worker."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file

from trimtab.arrays import Floats, unit
from trimtab.concepts.sae import Sae
from trimtab.errors import InvalidInput

SAELENS, SPARSIFY = "sae_weights.safetensors", "sae.safetensors"


def fetch_sae(source: str) -> Sae:
    return load_sae(sae_folder(source))


def sae_folder(source: str) -> Path:
    """A folder as it is, or one from Hugging Face by `owner/name` or `owner/name/subfolder`."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    parts = source.split("/")
    inner = Path(*parts[2:])
    try:
        wanted = [(inner / name).as_posix() for name in ("cfg.json", SAELENS, SPARSIFY)]
        snapshot = snapshot_download("/".join(parts[:2]), allow_patterns=wanted)
    except Exception as error:
        cause = str(error).strip().splitlines()[0]
        raise InvalidInput(f"'{source}' is not a folder, and can't be downloaded ({cause}).", "sae") from None
    return snapshot / inner


def load_sae(folder: Path) -> Sae:
    name = SAELENS if (folder / SAELENS).exists() else SPARSIFY
    try:
        config = json.loads((folder / "cfg.json").read_bytes())
        weights = {key: tensor.float().numpy() for key, tensor in load_file(folder / name).items()}
        if not all(np.isfinite(tensor).all() for tensor in weights.values()):
            raise ValueError("some weights aren't finite")
        sae = (_saelens if name == SAELENS else _sparsify)(config, weights)
        sae.decode(sae.encode(sae.bias))  # fails if the shapes disagree
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise InvalidInput(
            f"Can't read an autoencoder from '{folder}' ({type(error).__name__}: {error}). It should hold "
            f"cfg.json, with SAELens's {SAELENS} or sparsify's {SPARSIFY}.",
            "sae",
        ) from None
    return sae


def _sparsify(config: dict[str, Any], w: dict[str, Floats]) -> Sae:
    if config.get("transcode") or "W_skip" in w or config.get("activation", "topk") != "topk":
        raise ValueError("only plain TopK autoencoders are supported, not transcoders or GroupMax")
    detectors = w["encoder.weight"]
    return _assemble(w, detectors, w["encoder.bias"] - detectors @ w["b_dec"], k=config["k"])


def _saelens(config: dict[str, Any], w: dict[str, Floats]) -> Sae:
    if config.get("normalize_activations") in ("layer_norm", "constant_norm_rescale"):
        raise ValueError(f"normalize_activations={config['normalize_activations']} is not supported")
    # Before version 6, TopK was an activation function of the standard architecture.
    k = config.get("k") or config.get("activation_fn_kwargs", {}).get("k")
    architecture = config.get("architecture", "standard")
    detectors, thresholds = w["W_enc"].T, w.get("threshold")
    if architecture == "gated":
        magnify = np.exp(w["r_mag"])
        detectors, offsets = detectors * magnify[:, None], w["b_mag"]
        thresholds = offsets - w["b_gate"] * magnify
    elif architecture in ("standard", "topk", "jumprelu"):
        offsets = w["b_enc"]
    else:
        raise ValueError(f"the architecture '{architecture}' is not standard, gated, topk or jumprelu")
    if config.get("apply_b_dec_to_input", True):
        offsets = offsets - detectors @ w["b_dec"]
    if config.get("rescale_acts_by_decoder_norm"):
        norms = np.linalg.norm(w["W_dec"], axis=1)
        detectors, offsets, w = detectors * norms[:, None], offsets * norms, {**w, "W_dec": unit(w["W_dec"])}
    return _assemble(w, detectors, offsets, k, thresholds)


def _assemble(
    w: dict[str, Floats], detectors: Floats, offsets: Floats, k: int | None, thresholds: Floats | None = None
) -> Sae:
    return Sae(
        detectors=np.ascontiguousarray(detectors),
        offsets=offsets,
        thresholds=np.zeros_like(offsets) if thresholds is None else thresholds,
        k=k or len(offsets),
        gains=np.linalg.norm(w["W_dec"], axis=1),
        atoms=unit(w["W_dec"]),
        bias=w["b_dec"],
    )
