"""Read users' files. Whatever can't be read is named by its place: "docs.csv, line 7"."""

from trimtab_indexer.reading.documents import read_documents, read_queries
from trimtab_indexer.reading.files import document_files
from trimtab_indexer.reading.layout import Layout
from trimtab_indexer.reading.objects import records
from trimtab_indexer.reading.text import lines, read_text

__all__ = ["Layout", "document_files", "lines", "read_documents", "read_queries", "read_text", "records"]
