"""Combining p-values, and writing one for a reader."""

from collections.abc import Iterable


def bonferroni(p_values: Iterable[float | None]) -> float | None:
    """Combine several tests into one p-value that raises false alarms no more often than one."""
    tests = [p for p in p_values if p is not None]
    return min(1.0, min(tests) * len(tests)) if tests else None


def format_p(p: float, bare: bool = False) -> str:
    """Write "p = 0.049", or "0.049" if `bare`. A value under 0.05 is never rounded up to it."""
    if p < 0.001:
        return "<0.001" if bare else "p < 0.001"
    return f"{'' if bare else 'p = '}{min(p, 0.049) if p < 0.05 else p:.3f}"
