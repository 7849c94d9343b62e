"""Find an MTEB task and load its data, from the hub or from local files. Belongs in the worker."""

import difflib
import re
from pathlib import Path
from typing import Any

import mteb
from mteb.get_tasks import _TASKS_REGISTRY

from trimtab.errors import InvalidInput, NotFound
from trimtab_evaluation.mteb_tasks.exchange import COMPLETE, Source
from trimtab_evaluation.mteb_tasks.local import Local, read_local

_CLUSTERED = 2048
_CATEGORY = re.compile(r"(pairclassification|classification|clustering|reranking|retrieval|sts)$")


def load_task(source: Source) -> tuple[Any, list[str], str]:
    """The mteb task with its data, the splits to score, and the standing of that score."""
    name = next((name for name in _TASKS_REGISTRY if name == source.name), None) or next(
        (name for name in _TASKS_REGISTRY if _plain(source.name) in _spellings(name)), None
    )
    if source.local is None:
        return _from_hub(name, source)
    folder = _folder(source.local, source.name, name)
    local = read_local(folder, source.split)
    task: Any = mteb.get_task(name) if name else None
    standing = _standing(task, local) if task is not None and _fits(task, local) else None
    # A user's folder "news" is not a part of NewsClassification, so a short name must be borne out by its size.
    if standing is None or (standing != COMPLETE and _plain(source.name) != _plain(name or "")):
        task, standing = _stand_in(folder.resolve().name, local), "stand-in: not an MTEB task"
    task.dataset, task.data_loaded = local.dataset, True
    return task, [local.split], standing


def _from_hub(name: str | None, source: Source) -> tuple[Any, list[str], str]:
    if name is None:
        near = difflib.get_close_matches(source.name, _TASKS_REGISTRY)
        guess = f" Did you mean {' or '.join(near)}?" if near else ""
        raise NotFound(f"MTEB has no task '{source.name}'.{guess} For files of your own, give --local.")
    task = mteb.get_task(name)
    if task.is_aggregate:
        raise InvalidInput(f"{name} is a mean of tasks. Name them: {' '.join(t.metadata.name for t in task.tasks)}.")
    if task.modalities != ["text"]:
        raise InvalidInput(f"{name} takes {' and '.join(task.modalities)}, and Trimtab embeds only text.")
    if source.split and source.split not in task.eval_splits:
        raise InvalidInput(f"{name} has no split '{source.split}'. Use one of: {', '.join(task.eval_splits)}.")
    task.filter_eval_splits([source.split] if source.split else None)
    try:
        task.load_data()
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise NotFound(f"Can't download {name} ({cause}). Check the network, or give its files with --local.") from None
    return task, list(task.eval_splits), COMPLETE


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _spellings(name: str) -> list[str]:
    """Banking77Classification is also banking77."""
    return [_plain(name), _CATEGORY.sub("", _plain(name))]


def _folder(local: Path, given: str, registered: str | None) -> Path:
    if not local.is_dir():
        raise NotFound(f"There is no folder '{local}'. --local takes the one that holds a folder for each task.")
    inside = sorted(path for path in local.iterdir() if path.is_dir())
    wanted = [_plain(given), *_spellings(registered or given)]
    found = [path for name in wanted for path in [*inside, local] if _plain(path.resolve().name) == name]
    found += [path for path in inside if _plain(given) in _spellings(path.name)]
    if not found:
        names = ", ".join(path.name for path in inside[:30]) or "none"
        raise NotFound(f"'{local}' has no folder for the task '{given}'. Its folders are: {names}.")
    return found[0]


def _fits(task: Any, local: Local) -> bool:
    """Whether the task's own class can score these files: it is of their kind, and reads the usual columns."""
    columns = [name for name in dir(local.base) if "column_name" in name or name == "train_split"]
    return (
        isinstance(task, local.base)
        and task.metadata.type == local.category
        and task.hf_subsets == ["default"]
        and all(getattr(task, name) == getattr(local.base, name) for name in columns)
    )


def _standing(task: Any, local: Local) -> str:
    """Local files pass for the task only if they are of the size that mteb records for it."""
    if local.split not in task.eval_splits:
        return f"stand-in: MTEB doesn't score the split '{local.split}'"
    for split, size in local.sizes.items():
        expected = (task.metadata.descriptive_stats or {}).get(split, {}).get("num_samples")
        if expected is None:
            return "stand-in: mteb records no size to check these files against"
        if size != expected:
            return f"{'partial' if size < expected else 'stand-in'}: {size:,} {split} samples, MTEB has {expected:,}"
    return COMPLETE


def _stand_in(name: str, local: Local) -> Any:
    metadata = mteb.TaskMetadata(
        name=name,
        description="Local files.",
        dataset={"path": name, "revision": "local"},
        type=local.category,
        eval_splits=[local.split],
        eval_langs=["eng-Latn"],
        main_score=local.metric,
    )
    # As MTEB's own tasks do, clustering embeds a sample and draws eight times as many from it. Other kinds ignore this.
    size = min(local.sizes[local.split], _CLUSTERED)
    sampling = {
        "max_document_to_embed": size,
        "max_fraction_of_documents_to_embed": None,
        "max_documents_per_cluster": 8 * size,
    }
    return type("StandIn", (local.base,), {"metadata": metadata, **sampling})()
