"""Plain sentences about a review's live features, each with its value and what is usual."""

import math
from dataclasses import dataclass


class UntrueError(Exception):
    """The sentence cannot be said of this value."""


@dataclass(frozen=True)
class Said:
    """A number, which a template's format names the unit of."""

    value: float
    stars: tuple[float, float]  # the least and greatest rating

    def __format__(self, unit: str) -> str:
        value = self.value
        if math.isnan(value) or (unit == "if" and value <= 0):
            raise UntrueError
        match unit:
            case "if":
                return ""
            case "share":
                return f"{value:.0%}"
            case "rating":
                return f"{round(self.stars[0] + value / 4 * (self.stars[1] - self.stars[0]), 1):g}"
            case "count":
                return f"{value:,.0f}"
            case "reviews":
                return _counted(value, "review")
            case "others":
                return f"{math.expm1(value):,.0f}"
            case "accounts":
                return _counted(math.expm1(value), "other account")
            case "texts":
                return _counted(math.expm1(value), "earlier text")
            case "days":
                size, word = next((pair for pair in _SPANS if value * pair[0] >= 1), _SPANS[-1])
                return _counted(math.ceil(round(value * size, 2)), word)
        return format(value, unit)


_SPANS = ((1, "day"), (24, "hour"), (1440, "minute"), (86400, "second"))


def _counted(count: float, word: str) -> str:
    return f"{count:,.0f} {word}{'s' * (round(count) != 1)}"
