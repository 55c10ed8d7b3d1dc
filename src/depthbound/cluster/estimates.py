"""Rough needs of a case, for ordering, batching and sizing jobs. No result depends on them."""

from math import ceil, inf, log2

from depthbound.model.costs import is_smooth
from depthbound.study.case import Case

WORKER_BYTES = 2**28  # a worker with its libraries loaded


def seconds(case: Case) -> float:
    """CPU seconds on a recent core, within a factor of about five."""
    weights, entries = case.weight_count, case.state_entries
    search = 0.02 * (min(weights, 240) / 30) ** 1.3 + 3e-7 * entries
    native = case.effort * (
        search + min(3, (weights / 300) ** 2) + 8e-4 * weights * (weights > 1600)
    )
    if case.solver == "native":
        return native
    smooth = is_smooth(case.cost, case.terminal)
    has_many_rows = case.p_x < 2 or case.terminal in ("absolute", "exact")
    per_entry = 1e-3 if has_many_rows and not smooth else 2e-4 if case.p_x == inf else 1e-4
    return native * (not smooth) + (0.05 + per_entry * entries) * (weights / 30) ** 2


def memory(case: Case) -> int:
    """Peak bytes, as a power of two so that Ray has few kinds of task to schedule."""
    need = 8 * 4 * case.state_entries + 8 * 80 * case.weight_count
    if case.solver == "native" or not is_smooth(case.cost, case.terminal):
        need += 8 * min(case.weight_count, 1600) ** 2 * ceil(6 * case.effort**0.5)
    if case.solver == "ipopt":  # CasADi's sweeps, and a row of the KKT matrix for each entry
        need += 8 * case.state_entries * (200 + 20 * case.weight_count)
    return 2 ** ceil(log2(WORKER_BYTES * 0.75 + need))
