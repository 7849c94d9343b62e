"""`trimtab eval concepts`."""

from trimtab_service.cli.evaluate.options import measured, print_rows
from trimtab_service.cli.options import AsJson, CollectionName, Data


def concepts(collection: CollectionName, as_json: AsJson = False, data: Data = None) -> None:
    """Count dead and twin concepts, and measure how well a name finds its concept's passages."""
    from trimtab_evaluation.naming import concept_quality

    with measured(None, collection, data) as subject:
        assert subject.collection
        row = concept_quality(subject, subject.collection)
    print_rows([row], as_json)
