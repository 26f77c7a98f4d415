"""Users' names in figures: where their lines break, and which fonts have their letters."""

import re
from collections.abc import Iterator
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from rich.cells import cell_len, chop_cells

from protostudy.helpers.cli import warn
from protostudy.helpers.text import in_reading_order

FONT = "DejaVu Sans"
_WORD = re.compile(r"[^\s_/-]+[\s_/-]*|[\s_/-]+")
_MOST_LINES, _LONGEST_WORD = 5, 26
_warned: set[str] = set()


def short(label: str, width: int = 18) -> str:
    """Users' text in a few lines, broken between words. Both ends stay, as names differ there."""
    lines = [""]
    for word in _WORD.findall(in_reading_order(" ".join(label.split()))):
        # Scripts with wide letters have no spaces, and may break anywhere.
        whole = cell_len(word) <= len(word) <= _LONGEST_WORD
        for piece in [word] if whole else chop_cells(word, width):
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > _MOST_LINES:
        lines[2:-2] = ["…"]
    # A line that starts in Arabic or Hebrew would be laid out wholly from the right.
    return "\n".join("\u200e" * ("\u200e" in line) + line.rstrip() for line in lines)


def choose_fonts(figure: Figure) -> bool:
    """Give the figure installed fonts for letters that its own lacks. False if none has them."""
    texts = figure.findobj(Text)
    lacking = {letter for text in texts for letter in text.get_text() if not letter.isspace()}
    families = []
    for font in _fonts():
        if found := {letter for letter in lacking if font.get_char_index(ord(letter))}:
            lacking -= found
            families.append(_registered(font))
        if not lacking:
            break
    for text in texts:
        text.set_fontfamily(list(dict.fromkeys([FONT, *families])))
    if new := lacking - _warned:
        _warned.update(lacking)
        warn(
            f"No installed font has {''.join(sorted(new)[:12])}, so the figures’ PDF files show "
            "boxes there. Install one, such as Noto Sans CJK, and run this again."
        )
    return not lacking


def _fonts() -> Iterator[FT2Font]:
    yield font_manager.get_font(font_manager.findfont(FONT))
    for path in _installed():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # Not every file among the fonts is one.
            continue
        if font.scalable and not re.search("emoji|last ?resort", font.family_name, re.IGNORECASE):
            yield font


@cache
def _installed() -> list[str]:
    """Plain sans-serif faces first. matplotlib's own list would miss fonts installed since."""

    def rank(path: str) -> tuple[bool, bool, str]:
        styled = re.search("bold|italic|oblique|light|thin|black|mono", path, re.IGNORECASE)
        return bool(styled), not re.search("sans|gothic", path, re.IGNORECASE), path

    return sorted(font_manager.findSystemFonts(), key=rank)


def _registered(font: FT2Font) -> str:
    if font.family_name not in font_manager.get_font_names():
        font_manager.fontManager.addfont(str(font.fname))
    return font.family_name
