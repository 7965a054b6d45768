from collections import Counter

from newslink.transforms.sources.files.readers import open_reader
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.sources.records import from_record


def read(file, start=0, warnings=None, **options):
    options = InputOptions(**options)
    warnings = Counter() if warnings is None else warnings
    with open_reader(file, options) as reader:
        records = enumerate(reader.records(start), start)
        return [from_record(record, "", index, options, warnings) for index, record in records]


def outcomes(items):
    return [getattr(item, "reason", None) or item.text for item in items]
