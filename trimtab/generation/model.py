"""A causal language model whose residual stream can be read and edited. Imports torch: for a worker."""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from trimtab.arrays import Floats
from trimtab.errors import InvalidInput, ModelUnavailable
from trimtab.generation.settings import ChatSettings

Tensor = Any
Tap = Callable[[Tensor], Tensor]
"""Takes a layer's output (rows, positions, d), and gives what the next layer should get."""

_CACHES = ("past_key_values", "cache_params", "state")  # of attention, state-space and recurrent models


class _Enough(Exception):
    """Ends a forward pass whose later layers aren't wanted."""


class LanguageModel:
    def __init__(self, settings: ChatSettings, device: str = "auto") -> None:
        self.name = settings.model
        self.device = ("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device
        self.tokenizer, self.net = _load(settings, self.device)
        config = self.net.config.get_text_config()
        self.context = min(settings.context, getattr(config, "max_position_embeddings", None) or settings.context)
        self.width: int = config.hidden_size
        self.blocks = _blocks(self.net, config.num_hidden_layers)
        self.defaults = self.net.generation_config
        ends = self.defaults.eos_token_id
        self.ends: set[int] = set(ends) if isinstance(ends, list) else {ends} - {None}
        self._anchor = self.tokens("a")
        self._takes = set(inspect.signature(self.net.forward).parameters)
        self.fingerprint = f"{_revision(self.net)}-{str(self.net.dtype).removeprefix('torch.')}"

    def prompt(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        """Tokens by the model's chat template. A model without one continues the messages' text."""
        if not self.tokenizer.chat_template:
            return self.tokenizer("\n\n".join(message["content"] for message in messages)).input_ids
        try:
            return self.tokenizer.apply_chat_template(list(messages), add_generation_prompt=True)["input_ids"]
        except TemplateError as error:
            raise InvalidInput(f"The chat template of {self.name} refuses these: {error}", "messages") from None

    def asking(self, request: str) -> list[int]:
        """The prompt for one request of our own, to which a model that thinks first should answer at once."""
        if not self.tokenizer.chat_template:
            return self.tokenizer(f"Question: {request}\nAnswer:").input_ids
        message = {"role": "user", "content": request}
        return self.tokenizer.apply_chat_template([message], add_generation_prompt=True, enable_thinking=False)[
            "input_ids"
        ]

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def spell(self, word: str) -> list[int]:
        """A word's tokens inside a sentence, less any that is only the space before it."""
        tokens = self.tokens(f" {word}")
        return [token for token in tokens if self.text([token]).strip()] or tokens

    def text(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def piece(self, token: int) -> str:
        """A token's text inside a sentence. Decoded alone, some tokenizers would drop its space."""
        return self.text([*self._anchor, token]).removeprefix("a")

    def padded(self, rows: Sequence[Sequence[int]], side: str = "right") -> tuple[Tensor, Tensor]:
        """Token ids (rows, positions), and a mask of those that aren't padding."""
        pad = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True, padding_side=side)
        tensors = [torch.tensor(row, dtype=torch.long, device=self.device) for row in rows]
        return pad(tensors), pad([torch.ones_like(row) for row in tensors]).bool()

    def logits(self, ids: Tensor, taps: Mapping[int, Tap]) -> Tensor:
        """Scores (rows, positions, vocabulary) for the token after each one."""
        with self.tapped(taps):
            return self.net(input_ids=ids, use_cache=False).logits.float()

    def states(self, rows: Sequence[Sequence[int]], layers: Sequence[int]) -> list[Floats]:
        """For each row of tokens, the outputs (layers, tokens, d) of some layers, given in rising order."""
        # A first token's state is huge and says nothing of the text, so another takes that place.
        lead = self.tokenizer("\n").input_ids[:1] or rows[0][:1]
        kept: list[Tensor] = []

        def keep(states: Tensor) -> Tensor:
            kept.append(states.float().cpu())
            if len(kept) == len(layers):
                raise _Enough
            return states

        with torch.inference_mode(), suppress(_Enough):
            self.logits(self.padded([[*lead, *row] for row in rows])[0], dict.fromkeys(layers, keep))
        return [x[:, 1 : 1 + len(row)].numpy() for row, x in zip(rows, torch.stack(kept, dim=1), strict=True)]

    def reader(self, prompts: Sequence[Sequence[int]]) -> Callable[[Sequence[int], Mapping[int, Tap]], Tensor]:
        """A function from each row's latest token (none at first) to the scores (rows, vocabulary) of its next."""
        ids, mask = self.padded(prompts, "left")
        kept: dict[str, Any] = {"logits_to_keep": 1} if "logits_to_keep" in self._takes else {}
        ragged = not mask.all()

        def read(latest: Sequence[int], taps: Mapping[int, Tap]) -> Tensor:
            nonlocal ids, mask
            if latest:
                ids, mask = ids.new_tensor(latest)[:, None], torch.nn.functional.pad(mask, (0, 1), value=True)
            if ragged:
                kept["attention_mask"] = mask.long()
                if "position_ids" in self._takes:
                    kept["position_ids"] = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            with torch.inference_mode(), self.tapped(taps):
                output = self.net(input_ids=ids, use_cache=True, **kept)
            kept.update({name: output[name] for name in _CACHES if name in output})
            return output.logits[:, -1].float().cpu()

        return read

    @contextmanager
    def tapped(self, taps: Mapping[int, Tap]) -> Iterator[None]:
        """Taps last only for the block, so no steering is ever left on the model."""

        def hook(tap: Tap, _block: object, _inputs: object, output: Any) -> Any:
            return (tap(output[0]), *output[1:]) if isinstance(output, tuple) else tap(output)

        with ExitStack() as stack:
            for layer, tap in taps.items():
                stack.enter_context(self.blocks[layer].register_forward_hook(partial(hook, tap)))
            yield


def _load(settings: ChatSettings, device: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = os.path.expanduser(settings.model)  # noqa: PTH111 (this one never raises)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        net, loaded = transformers.AutoModelForCausalLM.from_pretrained(
            source, dtype=settings.dtype, trust_remote_code=False, output_loading_info=True
        )
        if missing := loaded["missing_keys"]:
            raise ValueError(f"it has no weights for {min(missing)}")
        quick = {torch.bfloat16: torch.ops.mkldnn._is_mkldnn_bf16_supported}.get(net.dtype, bool)
        if settings.dtype == "auto" and device == "cpu" and not (torch.backends.mkldnn.is_available() and quick()):
            net = net.float()
        net = net.to(device).eval().requires_grad_(False)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelUnavailable(
            f"Can't load '{settings.model}' as a causal language model ({cause}). Check TRIMTAB_CHAT_MODEL and "
            "the network, or give a folder that holds the model.",
            "model",
        ) from None
    # Given a batch's last positions as a slice, torch would copy the head's weights once for each row.
    net.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: (inputs[0].contiguous(),))
    return tokenizer, net


def _blocks(net: Any, depth: int) -> Any:
    """The list of layers, whatever the architecture calls it."""
    for module in net.get_decoder().modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == depth:
            return module
    raise ModelUnavailable(f"{type(net).__name__} has no list of layers to steer. Choose another model.", "model")


def _revision(net: Any) -> str:
    """A hash of the configuration and a sample of each weight, which tells a folder's models apart too."""
    config = {key: value for key, value in net.config.to_diff_dict().items() if key != "transformers_version"}
    total = hashlib.sha256(repr(sorted(config.items())).encode())
    for weight in net.parameters():
        total.update(weight.flatten()[:: weight.numel() // 64 + 1].float().cpu().numpy().tobytes())
    return total.hexdigest()[:12]
