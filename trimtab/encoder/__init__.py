"""Text to unit vectors."""

from trimtab.encoder.encoder import Encoder, Runtime
from trimtab.encoder.loading import load_encoder, model_name
from trimtab.encoder.spec import Identity

__all__ = ["Encoder", "Identity", "Runtime", "load_encoder", "model_name"]
