"""The lines that OCR gives: how good they are, and how two readings of one page become a better one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ablage_pipeline.reading.layout import Placed, laid_out

# A word that only a second reading has must be read this surely.
SURE = 70


@dataclass(frozen=True)
class Word:
    text: str
    # From 0 to 100.
    confidence: float
    left: float
    top: float
    right: float
    bottom: float
    # The one that it was read in.
    language: str = ""

    def scaled(self, across: float, down: float) -> "Word":
        left, right, top, bottom = self.left * across, self.right * across, self.top * down, self.bottom * down
        return replace(self, left=left, top=top, right=right, bottom=bottom)

    @property
    def letters(self) -> int:
        return sum(map(str.isalnum, self.text))

    def is_sure(self) -> bool:
        """Specks and textures give single letters of any confidence, and now and then a pair."""
        return self.confidence >= SURE if self.letters > 2 else self.letters == 2 and self.confidence >= 90

    def overlaps(self, other: "Word") -> bool:
        rise = min(self.bottom, other.bottom) - max(self.top, other.top)
        lower = min(self.bottom - self.top, other.bottom - other.top)
        return self.left < other.right and other.left < self.right and rise > lower / 2


@dataclass(frozen=True)
class Line:
    words: list[Word]
    starts_paragraph: bool = False

    @property
    def outline(self) -> Word:
        words = self.words
        top, bottom = min(word.top for word in words), max(word.bottom for word in words)
        return Word("", 0, min(word.left for word in words), top, max(word.right for word in words), bottom)


def words_of(lines: Iterable[Line]) -> list[Word]:
    return [word for line in lines for word in line.words]


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join("\n" * line.starts_paragraph + " ".join(word.text for word in line.words) for line in lines)


def layout_of(lines: Iterable[Line]) -> str:
    """A word's own box is only as high as its letters, so it takes the height of its line."""
    return laid_out(
        Placed(word.text, word.left, word.right, (box.top + box.bottom) / 2, box.bottom - box.top)
        for line in lines
        for box in [line.outline]
        for word in line.words
    )


def confidence(words: list[Word]) -> float:
    """Long words count for more."""
    return sum(word.confidence * len(word.text) for word in words) / max(1, sum(len(word.text) for word in words))


def worth(words: list[Word]) -> float:
    """Roughly the number of letters that were read right."""
    return sum(word.letters * (word.confidence / 100) ** 3 for word in words)


def without_noise(lines: list[Line]) -> list[Line]:
    """Drop what was made of pictures, signatures and dirt. Without one sure word, that is everything."""
    if not any(word.is_sure() for word in words_of(lines)):
        return []
    # The edges of the paper and of tables are read as these.
    lines = [replace(line, words=[word for word in line.words if word.text.strip("|{}\\_")]) for line in lines]
    return [line for line in lines if _is_writing(line.words)]


def _is_writing(words: list[Word]) -> bool:
    letters = sum(word.letters for word in words)
    return any(word.is_sure() for word in words) or (letters > 0 and confidence(words) >= (30 if letters > 3 else 60))


def fuse(first: list[Line], second: list[Line]) -> list[Line]:
    """At each place the surer words, in the order of the first reading. Both are of one picture."""
    outlines = [line.outline for line in first]
    rivals: list[list[Word]] = [[] for _ in first]
    # Lines that only the second has, by the index of the line that they go before.
    added: list[list[Line]] = [[] for _ in range(len(first) + 1)]
    for line in second:
        span = line.outline
        near = [index for index, outline in enumerate(outlines) if outline.overlaps(span)]
        new = []
        for word in line.words:
            homes = [index for index in near if outlines[index].overlaps(word)]
            if homes:
                rivals[min(homes, key=lambda index: _apart(outlines[index], word))].append(word)
            elif word.confidence >= SURE and word.letters:
                new.append(word)
        if new and near:
            rivals[min(near, key=lambda index: _apart(outlines[index], new[0]))] += new
        elif any(word.is_sure() for word in new):
            added[_place(outlines, span)].append(Line(new))
    fused = added[0]
    for line, others, following in zip(first, rivals, added[1:], strict=True):
        fused += [Line(_surer(line.words, others), line.starts_paragraph), *following]
    return fused


def _apart(line: Word, word: Word) -> float:
    return abs(line.top + line.bottom - word.top - word.bottom)


def _place(outlines: list[Word], new: Word) -> int:
    """After the nearest line above it in its column."""
    above = [index for index, outline in enumerate(outlines) if outline.top <= new.top]
    in_column = [index for index in above if outlines[index].left < new.right and new.left < outlines[index].right]
    return max(in_column or above, key=lambda index: outlines[index].top, default=-1) + 1


def _surer(own: list[Word], others: list[Word]) -> list[Word]:
    """The two may split words differently, so they are compared from one gap that both have to the next."""
    if not others or own[0].left > own[-1].left:
        return own
    runs: list[tuple[list[Word], list[Word]]] = []
    reach = float("-inf")
    for side, word in sorted([(0, word) for word in own] + [(1, word) for word in others], key=lambda w: w[1].left):
        if word.left >= reach:
            runs.append(([], []))
        runs[-1][side].append(word)
        reach = max(reach, word.right)
    better = (
        theirs if worth(theirs) > worth(ours) and (ours or confidence(theirs) >= SURE) else ours
        for ours, theirs in runs
    )
    return [word for run in better for word in run]
