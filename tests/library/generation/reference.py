"""Tiny random models, and transformers' own answers. These run in a worker."""

import torch
import transformers
from sae_lens import SAE

from trimtab.generation.author import Author
from trimtab.generation.exchange import Aim, Order, Piece, Topic
from trimtab.generation.model import LanguageModel
from trimtab.generation.settings import ChatSettings

SIZES = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 64}


def greedy(source, dtype, conversations, limit):
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=dtype)
    answers = []
    for messages in conversations:
        if tokenizer.chat_template:
            prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        else:
            prompt = tokenizer(messages[0]["content"], return_tensors="pt")
        read = prompt["input_ids"].shape[1]
        written = model.generate(**prompt, do_sample=False, max_new_tokens=limit)[0, read:]
        answers.append((tokenizer.decode(written, skip_special_tokens=True), read, len(written)))
    return answers


def save_tiny(folder, kind, generation):
    """A model of some architecture, with a small vocabulary and no chat template."""
    torch.manual_seed(0)
    whole = transformers.AutoTokenizer.from_pretrained(ChatSettings().model)
    tokenizer = whole.train_new_from_iterator([__doc__, "Tell me about dogs and cats."], 330)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(folder)
    special = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2, "vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(kind, **SIZES, **special, num_key_value_heads=2, initializer_range=0.3)
    model = transformers.AutoModelForCausalLM.from_config(config)
    model.generation_config.update(**generation)
    model.save_pretrained(folder)


def plain_steered_plain(folder, cache, messages, limit):
    author = Author(ChatSettings(model=str(folder)), "cpu", cache)
    orders = [Order(messages, aims, limit) for aims in ((), (Aim(Topic("dogs"), 5),), ())]
    return ["".join(e.text for e in author.accept(order) if isinstance(e, Piece)) for order in orders]


def save_sae(folder, width, hook):
    torch.manual_seed(0)
    sae = SAE.from_dict({"architecture": "topk", "k": 2, "d_in": width, "d_sae": 24, "metadata": {"hook_name": hook}})
    sae.save_model(folder)


def states(folder, text, layer):
    """A layer's output as we read it, and as transformers reports it."""
    model = LanguageModel(ChatSettings(model=str(folder)), "cpu")
    tokens = model.tokens(text)
    ours = model.states([tokens, tokens * 2], [layer])[0][0]
    ids = torch.tensor([model.tokens("\n") + tokens])
    return ours, model.net(ids, output_hidden_states=True).hidden_states[layer + 1][0, 1:].numpy()
