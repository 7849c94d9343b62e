"""Documents from uploaded files."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Request, UploadFile
from pydantic import Field

from trimtab.errors import InvalidInput
from trimtab.inputs import Input, Name, parse_json
from trimtab.progress import Progress
from trimtab_indexer.indexing import Import
from trimtab_indexer.reading import Layout
from trimtab_service.api.attachments import on_disk
from trimtab_service.api.context import BULK, Writer
from trimtab_service.jobs import Job

router = APIRouter()


class Upload(Input):
    """Beside `files` and `metadata`, each field is the option of `trimtab index` by that name."""

    files: list[UploadFile] = Field(min_length=1)
    metadata: str | None = Field(None, description="A JSON object of fields for every document that lacks them.")
    id_column: Name | None = None
    text_column: list[Name] = []
    title_column: Name | None = None
    vector_column: Name | None = None
    string_column: list[Name] = []
    header: Name | None = None
    decimal: Literal[".", ","] | None = None
    make_ids: bool = False
    skip_blank: bool = False
    encoding: str = Field("utf-8", pattern=r"^[\w -]{1,40}$")

    def layout(self, root: Path) -> Layout:
        if not isinstance(metadata := parse_json(self.metadata or "{}", "metadata"), dict):
            raise InvalidInput('metadata must be a JSON object, such as {"lang": "en"}.', "metadata")
        return Layout(
            **self.model_dump(include={*Layout.__annotations__} - {"header", "metadata"}),
            text_columns=tuple(self.text_column),
            string_columns=tuple(self.string_column),
            header=tuple(name.strip() for name in self.header.split(",")) if self.header else (),
            root=root,
            metadata=metadata,
        )


@router.post("/files", status_code=202, dependencies=BULK)
def upload_files(request: Request, caller: Writer, collection: str, form: Annotated[Upload, File()]) -> Job:
    """Read and check every file now, and embed their documents in a job. A whole file's id is its name."""
    target = caller.collection(collection)
    with ExitStack() as stack:
        with on_disk(form.files, "files") as folder:
            found = stack.enter_context(Import(caller.trimtab, [folder], lasting=False))
            found.read(form.layout(folder))
            found.check(target.view.encoder)
        skipped = {path.relative_to(folder).as_posix(): reason for path, reason in found.skipped.items()}

        def work(progress: Progress) -> dict[str, Any]:
            with found:
                return {**dict(found.add_to(target, progress, caller.confined)), "skipped": skipped}

        job = request.app.state.upkeep.jobs.submit("upload", target, caller.key.id, work)
        stack.pop_all()  # the documents are the job's now
    return job
