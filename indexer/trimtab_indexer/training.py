"""Train a TopK autoencoder with sae-lens. Imports torch, so it belongs in a worker."""

import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sae_lens import TopKTrainingSAE, TopKTrainingSAEConfig
from sae_lens.config import LoggingConfig, SAETrainerConfig
from sae_lens.training.sae_trainer import SAETrainer

from trimtab.arrays import Floats, unit
from trimtab.concepts.sae import Sae
from trimtab_indexer.pretrained import load_sae

BATCH = 256


def train(vectors: Floats, seeds: Floats, k: int, steps: int) -> Sae:
    """An autoencoder for vectors (n, d) whose atoms start out pointing at `seeds` (m, d)."""
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # Centring and scaling make one learning rate right for every model.
    mean = vectors.mean(axis=0)
    spread = max(float(np.sqrt(np.square(vectors - mean).sum(axis=1).mean())), 1e-6)
    data = torch.from_numpy((vectors - mean) / spread)
    config = TopKTrainingSAEConfig(d_in=data.shape[1], d_sae=len(seeds), k=k, aux_loss_coefficient=0.25, device=device)
    sae = TopKTrainingSAE(config)
    start = torch.from_numpy(unit(seeds - mean + np.random.default_rng(0).normal(0, 1e-4, seeds.shape)))
    with torch.no_grad():
        sae.W_dec.copy_(start)
        sae.W_enc.copy_(start.T / np.sqrt(k))

    def batches() -> Iterator[Any]:
        while True:
            yield data[torch.randint(len(data), (BATCH,))]

    schedule = SAETrainerConfig(
        total_training_samples=steps * BATCH,
        train_batch_size_samples=BATCH,
        lr=2e-3,
        lr_end=1e-4,
        lr_warm_up_steps=steps // 20,
        lr_decay_steps=steps // 3,
        dead_feature_window=50,
        device=device,
        logger=LoggingConfig(log_to_wandb=False),
    )
    with (
        redirect_stderr(StringIO()),
        tempfile.TemporaryDirectory() as folder,
    ):  # its progress bar has no switch
        SAETrainer(schedule, sae, batches()).fit().save_inference_model(folder)
        trained = load_sae(Path(folder))
    return replace(
        trained,
        detectors=trained.detectors / spread,
        offsets=trained.offsets - trained.detectors @ mean / spread,
        gains=trained.gains * spread,
        bias=trained.bias * spread + mean,
    )
