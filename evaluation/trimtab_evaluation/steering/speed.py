"""Tokens a second over HTTP, steered and not, beside transformers' own `generate`."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from trimtab import Settings, TrimtabError
from trimtab.generation.settings import ChatSettings
from trimtab.progress import Progress, silent
from trimtab.worker import Worker
from trimtab_evaluation.speed.stand import HOST, PATIENCE, Rows, our_server, running, seconds

MESSAGES = [{"role": "user", "content": "Write a long, detailed guide to planning a week's holiday."}]
PHRASES = ("the ocean", "chess", "coffee")


def measure_speed(
    command: Sequence[str],
    settings: Settings,
    chat: ChatSettings,
    tokens: int,
    rounds: int,
    progress: Progress = silent,
) -> tuple[Rows, Rows]:
    """Rates, with the sides taking turns, and the waits that come once. A rate includes reading the prompt."""
    with (
        TemporaryDirectory() as folder,
        running(our_server(command, settings.model_copy(update={"data": Path(folder)}))) as (port, _),
        httpx.Client(base_url=f"http://{HOST}:{port}", timeout=PATIENCE, trust_env=False) as http,
        Worker(settings.threads) as peer,
    ):

        def ours(phrases: Sequence[str], limit: int = tokens) -> int:
            body = {"messages": MESSAGES, "max_tokens": limit, "temperature": 0}
            answer = http.post("/v1/chat/completions", json=body | {"steer": [{"text": p, "add": 1} for p in phrases]})
            if answer.is_error:
                raise TrimtabError(answer.json()["error"]["message"])
            return answer.json()["usage"]["completion_tokens"]

        progress("Warming up", 0, None)
        firsts = {"starting the model": (), "the first phrase": PHRASES[:1], "a further phrase": PHRASES[1:2]}
        waits: Rows = [{"wait": name, "seconds": seconds(partial(ours, some, 1))} for name, some in firsts.items()]
        sides: dict[str, Callable[[], int]] = {
            "transformers, in process": partial(
                peer.call, f"{__package__}.plain:generate", chat, settings.device, tokens
            ),
            "Trimtab over HTTP, unsteered": partial(ours, ()),
            "Trimtab over HTTP, one phrase": partial(ours, PHRASES[:1]),
            "Trimtab over HTTP, three phrases": partial(ours, PHRASES),
        }
        rates: dict[str, list[float]] = {name: [] for name in sides}
        for done in range(rounds + 1):
            for name, write in sides.items():
                start = time.perf_counter()
                rates[name].append(write() / (time.perf_counter() - start))
            progress("Timing", done, rounds)
    medians = {name: statistics.median(some[1:]) for name, some in rates.items()}  # the first round warms up
    plain = next(iter(medians.values()))
    return [{"side": name, "tokens_a_second": rate, "ratio": rate / plain} for name, rate in medians.items()], waits
