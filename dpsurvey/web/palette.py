"""A survey's colour as the stylesheet's tokens, corrected until text meets WCAG AA with it."""

import colorsys
from dataclasses import dataclass

_LEAST_CONTRAST = 4.5
_STEPS = 200
# The colour of a survey that has none of its own, as in static/style.css.
STANDARD_COLOUR = "#0b6a66"


def _channels(colour: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(colour[1:])]


def _written(*channels: float) -> str:
    return f"#{bytes(round(255 * channel) for channel in channels).hex()}"


def _luminance(colour: str) -> float:
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _contrast(first: str, second: str) -> float:
    darker, lighter = sorted((_luminance(first), _luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


@dataclass(frozen=True)
class Scheme:
    """The light or the dark tokens of static/style.css, which a survey's colour must suit."""

    page: str
    card: str
    on_accent: str
    safest_lightness: float

    def _faded(self, colour: str, strength: float) -> str:
        pairs = zip(_channels(colour), _channels(self.card), strict=True)
        return _written(*(strength * own + (1 - strength) * card for own, card in pairs))

    def _tint(self, accent: str) -> str:
        return self._faded(accent, 0.12)

    def _is_legible(self, accent: str) -> bool:
        beside = (self.page, self.card, self.on_accent, self._tint(accent))
        return all(_contrast(accent, other) >= _LEAST_CONTRAST for other in beside)

    def accent(self, colour: str) -> str:
        """Return the colour if it is legible, or else its nearest darker or lighter shade."""
        hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(colour))
        step = (self.safest_lightness - lightness) / _STEPS
        shades = (
            _written(*colorsys.hls_to_rgb(hue, lightness + number * step, saturation))
            for number in range(_STEPS + 1)
        )
        return next(filter(self._is_legible, shades))

    def rule(self, colour: str) -> str:
        accent = self.accent(colour)
        return (
            f":root {{ --accent: {accent}; --on-accent: {self.on_accent}; "
            f"--tint: {self._tint(accent)}; --band: {self._faded(accent, 0.5)}; }}"
        )


LIGHT = Scheme(page="#f6f5f1", card="#ffffff", on_accent="#ffffff", safest_lightness=0)
DARK = Scheme(page="#13181a", card="#1c2326", on_accent="#0c1a1a", safest_lightness=1)


def stylesheet(colour: str) -> str:
    dark = f"@media screen and (prefers-color-scheme: dark) {{ {DARK.rule(colour)} }}"
    return f"{LIGHT.rule(colour)}\n{dark}\n"
