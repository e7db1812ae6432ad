"""Print an archive or a workbook as JSON, as other people's libraries read it."""

import json
import sys

from dwca.read import DwCAReader
from openpyxl import load_workbook


def short(data):
    return {term.rsplit("/", 1)[1]: value for term, value in data.items()}


def archive(path):
    with DwCAReader(path) as reader:
        rows = [
            short(row.data) | {"id": row.id, "extensions": [short(e.data) for e in row.extensions]}
            for row in reader
        ]
        return {
            "rows": rows,
            "orphans": sum(map(len, reader.orphaned_extension_rows().values())),
            "metadata": " ".join(reader.metadata.itertext()),
        }


def workbook(path):
    header, *rows = load_workbook(path).active.iter_rows()
    assert all(cell.data_type != "f" for row in rows for cell in row)
    return {"rows": [{h.value: c.value for h, c in zip(header, row, strict=True)} for row in rows]}


print(json.dumps((archive if sys.argv[1].endswith(".zip") else workbook)(sys.argv[1])))
