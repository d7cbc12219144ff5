from django.db import transaction

from sources.models import Import, Upstream


def fill(folder):
    Import.objects.filter(source="liger", state="succeeded").update(
        left_out=[["not selected", 1234]], notices=["Older."]
    )


def visits(client_of):
    visitor = client_of["visitor"]
    for columns in (
        {"state": "succeeded"},
        {"state": "running", "total": 9},
        {"state": "running"},
        {"state": "waiting", "error": "No answer"},
        {"state": "waiting"},
        {"state": "held", "hold_reason": "It is empty."},
    ):
        with transaction.atomic():
            Upstream.objects.update(is_incomplete=True)
            Import.objects.create(source="kernelbench", state="running")
            Import.objects.create(source="liger", **columns)
            reply, lacking = visitor.get("/"), visitor.get("/search?q=fft")
            transaction.set_rollback(True)
        yield "visitor", f"the home page while an import is {columns}", reply
    yield "visitor", "a search for what an import may yet bring", lacking
