"""What a benchmark found, and how it is printed."""

import math
import operator
import statistics
from dataclasses import asdict, dataclass, field

COMPARISONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass
class Figure:
    """One sample for each run. `target` is such as `("under", 60)`."""

    name: str
    unit: str
    samples: list[float]
    target: tuple[str, float] | None = None

    @property
    def median(self):
        return statistics.median(self.samples)

    @property
    def met(self):
        return self.target and COMPARISONS[self.target[0]](self.median, self.target[1])


@dataclass
class Findings:
    title: str
    figures: list[Figure]
    notes: list[str] = field(default_factory=list)

    def markdown(self):
        lines = [
            f"### {self.title}",
            "",
            "| Measure | Median | Spread | Target | |",
            "|---" * 5 + "|",
        ]
        lines += [f"| {' | '.join(_cells(figure))} |" for figure in self.figures]
        return "\n".join([*lines, "", *(f"- {note}" for note in self.notes), ""])

    def plain(self):
        figures = [asdict(f) | {"median": f.median, "met": f.met} for f in self.figures]
        return {"title": self.title, "figures": figures, "notes": self.notes}


def ratio(name, ours, theirs, target=None):
    """Run by run, since neighbouring runs share the machine's mood."""
    pairs = zip(ours.samples, theirs.samples, strict=True)
    return Figure(name, "times", [one / other for one, other in pairs], target)


def best(figures):
    return max(figures, key=lambda figure: figure.median)


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def alternate(contenders, runs):
    """Each contender's results. The order turns round each run, so drift favours nobody."""
    results, order = {name: [] for name in contenders}, list(contenders)
    for _ in range(runs):
        for name in order:
            results[name].append(contenders[name]())
        order.reverse()
    return results


def _cells(figure):
    def amount(value):
        return f"{_number(value)} {figure.unit}".strip()

    least, most = min(figure.samples), max(figure.samples)
    spread = f"{_number(least)} to {_number(most)}" if len(figure.samples) > 1 else "one run"
    if not figure.target:
        return figure.name, amount(figure.median), spread, "", ""
    target = f"{figure.target[0]} {amount(figure.target[1])}"
    return figure.name, amount(figure.median), spread, target, "met" if figure.met else "**missed**"


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
