"""From a model's name to an encoder. What is derived from the weights is made once and cached."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from trimtab.encoder.encoder import Encoder
from trimtab.encoder.onnx_runtime import OnnxRuntime
from trimtab.encoder.spec import Build, Spec
from trimtab.encoder.torch_runtime import TorchRuntime
from trimtab.errors import ModelUnavailable
from trimtab.settings import Settings
from trimtab.worker import Worker

RECIPE = "v2"  # raise it when a change to the build makes cached ones stale

log = logging.getLogger(__name__)


def model_name(model: str) -> str:
    """The one spelling of a model: a folder's absolute path, or a full hub name."""
    if os.path.isdir(folder := os.path.expanduser(model)):  # noqa: PTH111, PTH112 (these two never raise)
        return str(Path(folder).resolve())
    return model if "/" in model else f"sentence-transformers/{model}"


def load_encoder(model: str, settings: Settings, revision: str | None = None) -> Encoder:
    """Load a hub model at `revision` (by default the one last used here), or a folder as it is now."""
    model = model_name(model)
    slug = re.sub(r"\W+", "-", Path(model).name) + "-" + hashlib.sha256(model.encode()).hexdigest()[:8]
    home = settings.cache / "encoders" / RECIPE / slug
    if Path(model).is_dir():
        revision = _digest(Path(model))
    elif revision is None:
        known = sorted(home.glob("*/model/spec.json"), key=lambda spec: spec.stat().st_mtime)
        revision = known[-1].parents[1].name if known else _latest_revision(model)
    described, built = home / revision / "model", home / revision / "cpu"

    with ExitStack() as stack:
        worker = stack.enter_context(Worker(settings.threads))  # its process starts only if it is called
        device = _device(settings, worker)
        with _making(described) as draft:
            if draft:
                log.info("Loading %s for the first time.", model)
                spec, tokenizer = worker.call("trimtab.encoder.reference:describe", model, revision, device)
                (draft / "spec.json").write_text(spec.model_dump_json(), encoding="utf-8")
                (draft / "tokenizer.json").write_text(tokenizer, encoding="utf-8")
        spec = Spec.model_validate_json((described / "spec.json").read_bytes())
        tokenizer = (described / "tokenizer.json").read_text(encoding="utf-8")
        if device == "cpu":
            with _making(built) as draft:
                if draft:
                    log.info("Making its fast CPU build. This happens once and takes a minute or two.")
                    build = worker.call("trimtab.encoder.build:build", spec, tokenizer, draft, settings.threads)
                    (draft / "build.json").write_text(build.model_dump_json(), encoding="utf-8")
                    if build.rejected:
                        log.warning("%s runs in full precision (%s).", model, "; ".join(build.rejected))
            build = Build.model_validate_json((built / "build.json").read_bytes())
            if build.precision != "torch":
                return Encoder(spec, tokenizer, OnnxRuntime(built, settings.threads, build))
        stack.pop_all()
        return Encoder(spec, tokenizer, TorchRuntime(spec.identity, device, worker))


@contextmanager
def _making(folder: Path) -> Iterator[Path | None]:
    """Yield a draft that becomes `folder` if the block succeeds, or None if `folder` is there already."""
    if folder.exists():
        yield None
        return
    draft = folder.with_suffix(".draft")
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            yield None
            return
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        draft.rename(folder)


def _device(settings: Settings, worker: Worker) -> str:
    # Asking torch takes seconds, so it is asked only where a driver is installed.
    if settings.device == "cpu" or (settings.device == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    if worker.call("trimtab.encoder.reference:has_cuda"):
        return "cuda"
    if settings.device == "cuda":
        raise ModelUnavailable("TRIMTAB_DEVICE is 'cuda', but torch finds no GPU. Unset it to use the CPU.")
    return "cpu"


def _latest_revision(model: str) -> str:
    from huggingface_hub import snapshot_download  # slow to import, and a warm start has no use for it
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(snapshot_download(model, allow_patterns="*.json")).name
    except Exception as error:
        cause = str(error).strip().splitlines()[0]
        raise ModelUnavailable(
            f"'{model}' is not a folder, and can't be downloaded from Hugging Face ({cause}). "
            "Check the name and the network, or give a folder that holds the model.",
            "model",
        ) from error


def _digest(folder: Path) -> str:
    """A folder's revision: a hash of its files, less the documentation and hidden ones."""
    total = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not hidden and path.suffix != ".md":
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:40]
