"""Self-contained HTML pages."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from evotick_runtime.output import write_atomically

Rows = Sequence[Mapping[str, object]]


def write_page(
    path: Path,
    title: str,
    subtitle: str,
    facts: Mapping[str, object],
    sections: Mapping[str, str | Rows],
    settings: str,
) -> None:
    """A section is a figure's SVG or a table's rows. Everything else is shown as plain text."""
    page = Template(Path(__file__).with_name("page.html").read_text("utf-8")).substitute(
        title=_text(title),
        subtitle=_text(subtitle),
        facts="".join(f"<div><dt>{_text(k)}</dt><dd>{_text(v)}</dd></div>" for k, v in facts.items()),
        sections="\n".join(_section(*pair) for pair in sections.items() if pair[1]),
        settings=_text(settings),
    )
    write_atomically(path, page.encode())


def _section(heading: str, content: str | Rows) -> str:
    if isinstance(content, str):
        return f"<section><h2>{_text(heading)}</h2>{content}</section>"
    head = "".join(f"<th>{_text(name.replace('_', ' '))}</th>" for name in content[0])
    body = "".join(f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row.values())}</tr>" for row in content)
    return f'<section class="wide"><h2>{_text(heading)}</h2><table><tr>{head}</tr>{body}</table></section>'


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "\N{EN DASH}" if value is None else html.escape(str(value))
