"""An answer's text as its tokens come."""

from collections.abc import Callable, Container, Sequence

from trimtab.generation.exchange import Reason


class Answer:
    def __init__(
        self, decode: Callable[[list[int]], str], ends: Container[int], limit: int, stop: Sequence[str] = ()
    ) -> None:
        self._decode, self._ends, self._limit, self._stop = decode, ends, limit, stop
        self.tokens: list[int] = []
        self.text = ""  # all that has been given out
        self.reason: Reason | None = None

    def take(self, token: int) -> str:
        """The text that a token makes certain. Half a character waits, as does what may become a stop string."""
        self.tokens.append(token)
        if token in self._ends:
            self.reason = "stop"
        elif len(self.tokens) == self._limit:
            self.reason = "length"
        whole, given = self._decode(self.tokens), len(self.text)
        if found := [at for stop in self._stop if (at := whole.find(stop, given)) >= 0]:
            whole, self.reason = whole[: min(found)], "stop"
        elif not self.reason:
            whole = whole.rstrip("\ufffd \n")  # some tokenizers take a space back before punctuation
            starts = (at for at in range(given, len(whole)) if any(stop.startswith(whole[at:]) for stop in self._stop))
            whole = whole[: next(starts, len(whole))]
        self.text += whole[given:]
        return whole[given:]
