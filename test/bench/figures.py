"""The benchmarks' tables: printed with their targets, and kept without them on a page."""
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "internals" / "benchmarks.md"
FIGURES = "## Figures\n"
TARGETS = {"must reach", "aim", "at most", "limit", "met", "verdicts"}


def render(machine, headings, rows):
    lines = [machine]
    for table, heading in headings.items():
        if rows[table]:
            lines += ["", f"### {table.capitalize()}", ""]
            lines += [f"| {' | '.join(cells)} |"
                      for cells in (heading, ["---"] * len(heading), *rows[table])]
    return "\n".join(lines)


def stored_rows(text, table):
    section = re.search(rf"(?m)^### {table.capitalize()}\n\n((?:\|.*\n)+)", text)
    return [line[2:-2].split(" | ") for line in section[1].splitlines()[2:]] if section else []


def update_page(machine, headings, rows):
    """Rows that were not measured this time stay, and so do the cells of other tools."""
    before, rest = PAGE.read_text().split(FIGURES, 1)
    old, after = rest.split("\n## ", 1)
    kept_headings, kept_rows = {}, {}
    for table, heading in headings.items():
        columns = [index for index, title in enumerate(heading) if title not in TARGETS]
        merged = {cells[0]: cells for cells in stored_rows(old, table)}
        for cells in rows[table]:
            earlier = merged.get(cells[0], [""] * len(columns))
            merged[cells[0]] = [cells[index] or cell for index, cell in zip(columns, earlier)]
        kept_headings[table] = [heading[index] for index in columns]
        kept_rows[table] = merged.values()
    PAGE.write_text(f"{before}{FIGURES}\n{render(machine, kept_headings, kept_rows)}\n\n## {after}")
