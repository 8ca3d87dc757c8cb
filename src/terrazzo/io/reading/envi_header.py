"""The text of an ENVI header."""

import re
from pathlib import Path

from terrazzo.core.errors import ReadError, shortened

_COMMENT = re.compile(r"^[ \t]*[;#].*", re.MULTILINE)
# A value is a line, or a list in braces, which may hold one level of braces and begin on the next line.
_FIELD = re.compile(r"^([^=\n{}]+)=(?:\s*(\{(?:[^{}]++|\{[^{}]*+\})*+\})|(.*))", re.MULTILINE)
_LAYOUT = ("samples", "lines", "bands", "data type", "interleave", "byte order", "header offset")


class Header:
    """The fields of a header, by lower-case name. A field with an empty value is absent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fields: dict[str, str] = {}
        text = _COMMENT.sub("", path.read_text(encoding="utf-8-sig", errors="replace"))
        for name, braced, plain in _FIELD.findall(text):
            key = " ".join(name.lower().replace("_", " ").split())
            if plain.lstrip().startswith("{"):
                raise ReadError(
                    f"{path}: the {{ after '{shortened(key)}' is never closed; add the }}, or copy it again"
                )
            value = (braced[1:-1] if braced else re.split(r"\s[;#]", plain)[0]).strip()
            if value and key in _LAYOUT and self.fields.get(key, value).lower() != value.lower():
                both = f"{shortened(self.fields[key])} and {shortened(value)}"
                raise ReadError(f"{path} gives '{key}' as both {both}; remove one")
            if value:
                self.fields[key] = value

    def text(self, key: str) -> str:
        return self.fields.get(key, "")

    def error(self, key: str, wanted: str) -> ReadError:
        found = f"has '{key} = {shortened(self.text(key))}'" if self.text(key) else f"does not give '{key}'"
        return ReadError(f"{self.path} {found}; give {wanted}")

    def words(self, key: str) -> list[str]:
        text = self.text(key).rstrip(", \t\n")
        return [" ".join(word.split()) for word in text.split(",")] if text else []

    def numbers(self, key: str) -> list[float]:
        numbers = []
        for word in self.text(key).replace(",", " ").split():
            try:
                numbers.append(float(word))
            except ValueError:
                raise ReadError(f"{self.path} has {word[:40]} in '{key}'; give only numbers there") from None
        return numbers

    def number(self, key: str) -> float | None:
        numbers = self.numbers(key)
        if len(numbers) > 1:
            raise self.error(key, "one number, with a decimal point")
        return numbers[0] if numbers else None

    def whole_number(self, key: str, *, least: int, default: int | None = None) -> int:
        number = self.number(key)
        if number is None:
            if default is None:
                raise self.error(key, f"a line '{key} = ...'")
            return default
        if not number.is_integer() or not least <= number < 2**63:
            raise self.error(key, f"a whole number from {least} up")
        return int(number)

    def per_band(self, key: str, count: int, default: float) -> list[float]:
        numbers = self.numbers(key) or [default]
        if len(numbers) not in (1, count):
            raise ReadError(f"{self.path}: '{key}' has {len(numbers)} values for {count} bands; correct it")
        return numbers * (count // len(numbers))
