"""A report as one JSON object: the heading, then each section as a list."""

from collections.abc import Iterator

import msgspec

from service.reports.content import ReportContent


def render(content: ReportContent) -> Iterator[str]:
    yield msgspec.json.encode(content.heading()).decode().removesuffix("}")
    for section in content.sections:
        yield f',\n"{section.name}":['
        for number, line in enumerate(section.lines()):
            yield ("," if number else "") + "\n" + line.decode().removesuffix("\n")
        yield "]"
    yield "}\n"
