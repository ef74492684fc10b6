"""Every suite's figures in one table, each beside its peer and its target."""

from dataclasses import dataclass, field


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


@dataclass
class Scoreboard:
    suite: str = ""
    rows: list[dict[str, str]] = field(default_factory=list)

    def faster(
        self, case: str, ours: float, peer: str, theirs: float, at_least: float | None = None
    ) -> None:
        """Seconds for Headgate and for a peer. The ratio is how many times as fast we are."""
        ratio = theirs / ours
        figures = (duration(ours), f"{peer}, {duration(theirs)}", f"{ratio:.2f}x as fast")
        if at_least is None:
            self._add(case, figures)
        else:
            self._add(case, figures, f"at least {at_least:g}x", ratio >= at_least)

    def costs(self, case: str, ours: float, baseline: str, theirs: float, at_most: float) -> None:
        """Seconds for a case and for its baseline. The ratio is how many times as long it takes."""
        ratio = ours / theirs
        figures = (duration(ours), f"{baseline}, {duration(theirs)}", f"{ratio:.2f}x the time")
        self._add(case, figures, f"at most {at_most:g}x", ratio <= at_most)

    def at_most(self, case: str, value: float, limit: float, unit: str) -> None:
        figures = (f"{float(f'{value:.3g}'):,g} {unit}", "", "")
        self._add(case, figures, f"at most {limit:,g} {unit}", value <= limit)

    def at_least(self, case: str, value: float, floor: float, unit: str) -> None:
        figures = (f"{float(f'{value:.3g}'):,g} {unit}", "", "")
        self._add(case, figures, f"at least {floor:,g} {unit}", value >= floor)

    def _add(
        self, case: str, figures: tuple[str, str, str], target: str = "", met: bool | None = None
    ) -> None:
        verdict = {None: "", True: "yes", False: "**no**"}[met]
        names = ("Suite", "Case", "Headgate", "Beside", "Ratio", "Target", "Met")
        self.rows.append(
            dict(zip(names, (self.suite, case, *figures, target, verdict), strict=True))
        )
