"""Trimtab: a search service for RAG systems whose mistakes an operator can see and fix."""

import os

# These libraries report usage unless they are told not to before their import. Workers inherit the setting.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    WANDB_MODE="disabled",
    WANDB_ERROR_REPORTING="false",
)
