"""What the quotation marks and backslashes in a text table mean.

CSV encloses cells in double quotes. Most tab-separated corpora enclose nothing, and their quotes
belong to the texts. The file usually shows which it is, and where it does not, a warning says so.
"""

import re
from pathlib import Path

from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.rows import warn_at

_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPES = {c: c for c in '"\\,;|\t'} | {"t": "\t", "n": "\n", "r": "\r", "N": ""}
# While cells are split, each escape is a lone surrogate, which decoded text never has.
_MASKS = {f"\\{code}": chr(0xD800 + ord(code)) for code in _ESCAPES}
_UNMASK = {0xD800 + ord(code): meaning for code, meaning in _ESCAPES.items()}
_ESCAPE_OUTSIDE_A_PATH = re.compile(r'\\["nt](?![^\s,;|]{0,255}\.\w{3,4}\b)')
_TEX_OR_LIST = re.compile(r"""\\(frac|sqrt|sum|begin|times|text|theta|neq|\()|\[\{?["']""")
"""Backslashes in maths, and in JSON's or Python's lists, are the cell's own."""
_READINGS = {
    True: ("The quotes here are taken to enclose one cell.", "none"),
    False: ("The quotes here are taken to be part of the text.", "double"),
}


class Quoting:
    """How to split `text`, which starts with the table's first row on line `first`."""

    def __init__(
        self, path: Path, text: str, first: int, separator: str, options: TableOptions
    ) -> None:
        self._path, self._first, self._separator, self._options = path, first, separator, options
        start, end = f"(?<![^{separator}\r\n])", f"(?![^{separator}\r\n])"
        self._opening = re.compile(f'{start} *+"')
        self._quoted = re.compile(rf'{start} *+("(?:[^"]++|"")*+")[^\S{separator}\r\n]*+{end}')

        stated = options.quoting
        self._escaped = stated == "backslash" or (not stated and self._escapes_only_quotes(text))
        self.text = _masked(text) if self._escaped else text
        """What the csv module is to split."""
        escape = not stated and _ESCAPE_OUTSIDE_A_PATH.search(self.text)
        if escape and not _TEX_OR_LIST.search(self.text):
            self._warn(escape, f"{escape[0]} is read as two characters.", "backslash")

        self.encloses, doubt = stated == "double", None
        """Whether quotes enclose cells."""
        if stated in (None, "backslash") and '"' in self.text:
            self.encloses, doubt = self._judge(self.text)
        if doubt:
            self._warn(doubt, *_READINGS[self.encloses])
        if self.encloses:
            # The csv module would treat a space beside a quote as part of the cell.
            self.text = self._quoted.sub(r"\1", self.text)

    def unescape(self, cells: list[str]) -> list[str]:
        return [cell.translate(_UNMASK) for cell in cells] if self._escaped else cells

    def _escapes_only_quotes(self, text: str) -> bool:
        """Whether the quotes pair up only if a backslash escapes them, as R and Spark write."""
        return (
            0 < text.count('\\"') == text.count("\\")
            and self._has_unclosed(text)
            and not self._has_unclosed(_masked(text))
        )

    def _has_unclosed(self, text: str) -> bool:
        return bool(self._opening.search(self._quoted.sub("", text)))

    def _judge(self, text: str) -> tuple[bool, re.Match[str] | None]:
        """Whether quotes enclose cells, and a cell that leaves room for doubt."""
        separator, cells = self._separator, list(self._quoted.finditer(text))
        # Two stray quotes on different lines would enclose the rows between them.
        long = next((c for c in cells if separator in c[1] and _LINE_END.search(c[1])), None)
        merges = long and len({line.count(separator) for line in _filled_lines(text)}) == 1
        if separator in ",;":
            return True, long if merges else None
        if not cells:
            return False, None
        outside = _filled_lines(self._quoted.sub(".", text))
        if not outside[0].strip(f".{separator}"):  # The whole header is in quotes.
            return True, None
        if merges or self._has_unclosed(text):
            return False, long or cells[0]
        needs_quotes = re.compile(f'["\r\n{separator}]')
        needed = any(needs_quotes.search(cell[1][1:-1]) for cell in cells)
        if any('"' in line for line in outside):  # A tool that quotes leaves no quote outside.
            return needed, cells[0]
        if needed:
            return True, long
        # Some tools quote a cell in every row, Spark the empty ones, and Excel those with a comma.
        every_row = len(cells) >= len(outside) - 1
        commas = all("," in cell[1] for cell in cells) and not any("," in s for s in outside)
        return every_row or commas or all(cell[1] == '""' for cell in cells), cells[0]

    def _warn(self, found: re.Match[str], reading: str, other: str) -> None:
        line = self._first + len(_LINE_END.findall(found.string, 0, found.start()))
        how = self._options.how("quoting", other)
        warn_at(self._path, line, reading, f"If that is wrong, give {how}.")


def _filled_lines(text: str) -> list[str]:
    return list(filter(str.strip, _LINE_END.split(text)))


def _masked(text: str) -> str:
    return re.sub(r"\\.", lambda escape: _MASKS.get(escape[0], escape[0]), text)
