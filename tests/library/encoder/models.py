"""Tiny random models, and sentence-transformers' own answers. These run in a worker, away from FAISS."""

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from tests.programs import SMALL_MODEL


def make(folder, architecture, prompts=None, **pooling):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **sizes)
    model = transformers.AutoModel.from_config(config)
    for name, parameter in model.named_parameters():  # so that a layer norm after pooling makes a difference
        if "norm" in name.lower() and name.endswith("bias"):
            parameter.data += 0.5
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    SentenceTransformer(modules=[Transformer(str(folder)), Pooling(64, **pooling)], prompts=prompts).save(str(folder))


def encode(model, texts, prompt="", layer_norm=False):
    vectors = SentenceTransformer(str(model), device="cpu").encode(
        texts, prompt=prompt, convert_to_tensor=True, batch_size=4
    )
    if layer_norm:
        vectors = torch.nn.functional.layer_norm(vectors, vectors.shape[1:])
    return torch.nn.functional.normalize(vectors).numpy()


def build_with_coarse_weights(*args):
    from trimtab.encoder import build, quantize

    levels, quantize.WEIGHT_LEVELS = quantize.WEIGHT_LEVELS, 1
    try:
        return build.build(*args)
    finally:
        quantize.WEIGHT_LEVELS = levels


def make_without_prompt_pooling(folder, prompts):
    make(folder, "bert", prompts, include_prompt=False)
