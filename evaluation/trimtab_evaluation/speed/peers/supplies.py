"""What peers need on disk: their own virtual environments, and the model. Each is made once, in the cache folder."""

import logging
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download

from trimtab import Settings, TrimtabError
from trimtab.encoder import Identity
from trimtab.worker import Worker
from trimtab_evaluation.speed.stand import last_words

TORCH = "torch==2.13.0"

log = logging.getLogger(__name__)


def environment(name: str, requirements: Sequence[str], settings: Settings) -> Path:
    """The `bin` folder of a virtual environment with these requirements."""

    def install(folder: Path) -> None:
        log.info("Installing %s into %s. This happens once and takes a few minutes.", name, folder)
        pip = [str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet"]
        # Torch comes first, so that nothing picks another build.
        for step in ([sys.executable, "-m", "venv", str(folder)], [*pip, TORCH], [*pip, TORCH, *requirements]):
            if (done := subprocess.run(step, capture_output=True)).returncode:
                raise TrimtabError(f"It can't be installed: {last_words(done.stderr)}")

    return _kept(settings.cache / "peers" / name, " ".join([TORCH, *requirements]), install) / "bin"


def weights(identity: Identity) -> Path:
    """The model's folder, so that no peer asks the hub or gets another revision."""
    if Path(identity.model).is_dir():
        return Path(identity.model)
    return Path(hf_hub_download(identity.model, "config.json", revision=identity.revision)).parent


def exported(identity: Identity, settings: Settings) -> Path:
    def export(folder: Path) -> None:
        log.info("Exporting %s to ONNX for the peers. This happens once.", identity.model)
        folder.mkdir()
        for described in weights(identity).glob("*.json"):  # as published, since Infinity's transformers is older
            shutil.copyfile(described, folder / described.name)
        with Worker(settings.threads) as worker:
            try:
                worker.call(f"{__package__}.export:export", identity, folder)
            except Exception as error:
                raise TrimtabError(f"The model can't be exported to ONNX: {str(error)[:200]}") from None

    return _kept(settings.cache / "peers" / f"onnx-{identity.revision[:12]}", identity.model, export)


def _kept(folder: Path, recipe: str, make: Callable[[Path], None]) -> Path:
    """Made in place, since a virtual environment can't be moved. The stamp says that it is whole."""
    stamp = folder / "made-from.txt"
    with FileLock(folder.with_suffix(".lock")):
        if not stamp.exists() or stamp.read_text(encoding="utf-8") != recipe:
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            stamp.write_text(recipe, encoding="utf-8")
    return folder
