import numba
import numpy as np

from gbviz.training.sieve import CUTS, sift


@numba.njit
def sifted(groups, first, left, total, limits, l2, bar):
    return sift(groups, first, left, total, limits, l2, bar)


def test_it_agrees_with_plain_arithmetic_to_the_last_bit():
    random = np.random.default_rng(0)
    for _ in range(500):
        reach = 2 ** int(random.integers(1, 57))
        groups = np.column_stack(
            [random.integers(0, 50, 3 + CUTS), random.integers(-reach, reach, 3 + CUTS)]
        )
        groups[[0, -1], 0] += 1
        rows, amounts = groups.cumsum(axis=0).T
        left, total = (rows[1], amounts[1]), (rows[-1], amounts[-1])
        rows, amounts, l2 = rows[2:-1], amounts[2:-1], random.choice([0, 0.3])
        a, b = rows + l2, (total[0] - rows) + l2
        lead = amounts * b - (total[1] - amounts) * a
        limits = tuple(np.sort(random.choice(rows, 2)))
        allowed = (limits[0] <= rows) & (rows <= limits[1])
        best = (lead * lead / (a * b))[allowed].max()
        for bar in (np.nextafter(best, -1), best, np.nextafter(best, np.inf), 2 * best + 1):
            passes = (lead * lead >= bar * (a * b))[allowed].any()
            found = sifted(groups, 2, left, total, limits, l2, bar)
            assert found == (passes, *groups[2:-1].sum(axis=0))
