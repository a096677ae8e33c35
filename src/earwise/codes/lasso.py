"""½|y - Dc|² + λ|c|₁ by an active-set method on the Gram matrix, with λ given or set by a bound.

The inverse of the active columns' Gram matrix is kept up to date, so every step is a few passes
over whole vectors. All columns are priced only now and then, and in between just the likeliest few.
Rows are padded with zeros to whole vectors.
"""

import math
from typing import NamedTuple

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import DOUBLE_LANES, fma, load, splat_double, store

_CANDIDATES = 32
_SLACK = 1e-10  # of the largest correlation: a smaller violation is rounding
_DEPENDENT = 1e-11  # a column with less of its own than this lies in the span of the active ones
_LEAST_PENALTY = 1e-7  # of the largest correlation: as good as none
_MOST_PASSES = 2_000


class _Work(NamedTuple):
    active: np.ndarray  # these three have a slot for each active column
    signs: np.ndarray
    values: np.ndarray
    inverse: np.ndarray
    priced: np.ndarray  # the Gram matrix's active rows, at the candidates' columns
    slots: np.ndarray  # 0, 1, 2, ...
    column: np.ndarray
    move: np.ndarray
    slopes: np.ndarray
    candidates: np.ndarray
    offers: np.ndarray


def lasso(
    atoms: np.ndarray,
    signals: np.ndarray,
    *,
    signed: bool,
    penalty: float | None,
    noise: float,
    gram: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The codes of `signals`, and each one's λ. Atoms and signals are rows of float64.

    Without a `penalty`, λ is the largest that leaves at most a share `noise` of the signal's norm.
    It is 0 where no λ does, and the code is then the closest fit.
    """
    gram = gram_of(atoms) if gram is None else gram
    room = -(-(min(atoms.shape) + 2) // DOUBLE_LANES) * DOUBLE_LANES
    work = _Work(
        np.zeros(room, np.int64), np.zeros(room), np.zeros(room), np.zeros((room, room)),
        np.zeros((room, _CANDIDATES)), np.arange(room), np.zeros(room), np.zeros(room),
        np.zeros(gram.shape[1]), np.zeros(_CANDIDATES, np.int64), np.zeros(_CANDIDATES),
    )  # fmt: skip
    targets = np.pad(signals @ atoms.T, ((0, 0), (0, gram.shape[1] - len(atoms))))
    energies, codes = np.square(signals).sum(axis=1), np.zeros((len(signals), len(atoms)))
    penalties = np.full(len(signals), np.nan if penalty is None else float(penalty))
    _each(gram, targets, energies, signed, float(noise), work, codes, penalties)
    return codes, penalties


def gram_of(atoms: np.ndarray) -> np.ndarray:
    padded = np.pad(atoms, ((0, -len(atoms) % DOUBLE_LANES), (0, 0)))
    return padded @ padded.T


@inline
def _add_rows(
    matrix: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    k: int,
    sign: float,
    n: int,
    out: np.ndarray,
) -> None:
    """Add `sign` times the weighted sum of the first `k` of `rows` to the first `n` of `out`."""
    n_vectors, stride = (n + DOUBLE_LANES - 1) // DOUBLE_LANES, matrix.shape[1] // DOUBLE_LANES
    for i in range(0, k - 3, 4):
        a = rows[i] * stride
        b = rows[i + 1] * stride
        c = rows[i + 2] * stride
        d = rows[i + 3] * stride
        p, q = splat_double(sign * weights[i]), splat_double(sign * weights[i + 1])
        r, s = splat_double(sign * weights[i + 2]), splat_double(sign * weights[i + 3])
        for v in range(n_vectors):
            part = fma(p, load(matrix, a + v), fma(q, load(matrix, b + v), r * load(matrix, c + v)))
            store(out, v, part + fma(s, load(matrix, d + v), load(out, v)))
    for i in range(k - k % 4, k):
        for v in range(n_vectors):
            store(
                out,
                v,
                fma(
                    splat_double(sign * weights[i]),
                    load(matrix, rows[i] * stride + v),
                    load(out, v),
                ),
            )


@inline
def _solve(w: _Work, right: np.ndarray, k: int) -> None:
    """`move` becomes the inverse times `right`, and 0 beyond the active slots."""
    for v in range(k // DOUBLE_LANES + 1):
        store(w.move, v, splat_double(0))
    _add_rows(w.inverse, w.slots, right, k, 1.0, k, w.move)


@inline
def _add_outer(w: _Work, weight: float, k: int) -> None:
    stride = w.inverse.shape[1] // DOUBLE_LANES
    for i in range(k):
        factor = splat_double(weight * w.move[i])
        for v in range((k + DOUBLE_LANES - 1) // DOUBLE_LANES):
            store(
                w.inverse,
                i * stride + v,
                fma(factor, load(w.move, v), load(w.inverse, i * stride + v)),
            )


@kernel
def _advance(w: _Work, k: int, way: float, most: float) -> tuple[float, int]:
    """Take up to `most` steps of `way` times `move`. A value at 0 stops it, and leaves."""
    blocker = -1
    for i in range(k):
        fall = -w.signs[i] * way * w.move[i]
        if fall > 0 and w.signs[i] * w.values[i] < most * fall:
            most, blocker = max(w.signs[i] * w.values[i] / fall, 0.0), i
    if most == math.inf:
        return most, k
    for i in range(k):
        w.values[i] += most * way * w.move[i]
    if blocker < 0:
        return most, k
    for v in range(k // DOUBLE_LANES + 1):
        store(w.move, v, load(w.inverse[blocker], v))
    _add_outer(w, -1 / w.move[blocker], k)
    k -= 1
    w.active[blocker], w.signs[blocker], w.values[blocker] = w.active[k], w.signs[k], w.values[k]
    for i in range(_CANDIDATES):
        w.priced[blocker, i] = w.priced[k, i]
    for i in range(k + 1):
        w.inverse[blocker, i], w.inverse[k, i] = w.inverse[k, i], 0.0
    for i in range(k + 1):
        w.inverse[i, blocker], w.inverse[i, k] = w.inverse[i, k], 0.0
    return most, k


@kernel
def _enter(
    gram: np.ndarray, j: int, target: float, sign: float, penalty: float, w: _Work, k: int
) -> int:
    """Raise column `j` from 0, keeping the active ones optimal, until it is optimal too."""
    value, row = 0.0, gram[j]
    while True:
        slope, own = target - row[j] * value, row[j]
        for i in range(k):
            w.column[i] = row[w.active[i]]
        _solve(w, w.column, k)
        for i in range(k):
            slope, own = slope - w.column[i] * w.values[i], own - w.column[i] * w.move[i]
        independent = own > _DEPENDENT * row[j] and k + 2 < len(w.active) + 1
        step, left = _advance(
            w, k, -sign, max(sign * slope - penalty, 0.0) / own if independent else math.inf
        )
        if step == math.inf:
            return k
        value += sign * step
        if left == k:
            break
        k = left
    w.move[k] = -1.0
    _add_outer(w, 1 / own, k + 1)
    w.active[k], w.signs[k], w.values[k] = j, sign, value
    for i in range(_CANDIDATES):
        w.priced[k, i] = row[w.candidates[i]]
    return k + 1


@kernel
def _settle(
    gram: np.ndarray,
    targets: np.ndarray,
    signed: bool,
    penalty: float,
    slack: float,
    w: _Work,
    k: int,
) -> int:
    """From values that are optimal among the active columns, to the optimum among all."""
    for _ in range(_MOST_PASSES):
        for v in range(len(targets) // DOUBLE_LANES):
            store(w.slopes, v, load(targets, v))
        _add_rows(gram, w.active, w.values, k, -1.0, len(targets), w.slopes)
        drift = 0.0
        for i in range(k):
            w.column[i] = w.slopes[w.active[i]] - penalty * w.signs[i]
            drift, w.slopes[w.active[i]] = max(drift, abs(w.column[i])), 0.0
        if drift > slack / 4:  # rounding has built up
            _solve(w, w.column, k)
            k = _advance(w, k, 1.0, 1.0)[1]
            continue

        count, least = 0, penalty + slack
        for j in range(len(targets)):
            if (size := abs(w.slopes[j]) if signed else w.slopes[j]) > least:
                place = min(count, _CANDIDATES - 1)
                while place > 0 and w.offers[place - 1] < size:
                    w.offers[place], w.candidates[place] = (
                        w.offers[place - 1],
                        w.candidates[place - 1],
                    )
                    place -= 1
                w.offers[place], w.candidates[place], count = size, j, min(count + 1, _CANDIDATES)
                least = w.offers[-1] if count == _CANDIDATES else least
        if not count:
            break
        for i in range(k):
            for n in range(count):
                w.priced[i, n] = gram[w.active[i], w.candidates[n]]
        worst = w.offers[0] - penalty
        for _ in range(count):
            for n in range(count):
                w.offers[n] = targets[w.candidates[n]]
            _add_rows(w.priced, w.slots, w.values, k, -1.0, count, w.offers)
            best, least = -1, penalty + max(slack, 0.05 * worst) * 0.9  # others may now be worse
            for n in range(count):
                if (size := abs(w.offers[n]) if signed else w.offers[n]) > least:
                    best, least = n, size
            if best < 0:
                break
            j = w.candidates[best]
            k = _enter(gram, j, targets[j], math.copysign(1.0, w.offers[best]), penalty, w, k)
    return k


@kernel
def _each(
    gram: np.ndarray,
    targets: np.ndarray,
    energies: np.ndarray,
    signed: bool,
    noise: float,
    w: _Work,
    codes: np.ndarray,
    penalties: np.ndarray,
) -> None:
    """A penalty of NaN is found. Within one active set the residual is quadratic in it."""
    for t in range(len(targets)):
        b, top, k = targets[t], 0.0, 0
        for j in range(len(b)):
            top = max(top, abs(b[j]) if signed else b[j])
        if not np.isnan(penalties[t]):
            k = _settle(gram, b, signed, penalties[t], _SLACK * top, w, 0)
        elif top > 0:
            low, high, now, bound = 0.0, top, top / 4, noise * noise * energies[t] * (1 - 1e-7)
            for _ in range(100):
                k = _settle(gram, b, signed, now, _SLACK * top, w, k)
                _solve(w, w.signs, k)
                excess, bend = energies[t] - bound, 1e-300
                for i in range(k):
                    excess -= w.values[i] * (b[w.active[i]] + now * w.signs[i])
                    bend += w.signs[i] * w.move[i]
                if abs(excess) <= 1e-7 * bound or (excess > 0 and now <= _LEAST_PENALTY * top):
                    penalties[t] = now if excess <= 1e-7 * bound else 0.0
                    break
                low, high, penalties[t] = (low, now, now) if excess > 0 else (now, high, now)
                wanted = math.sqrt(max(now * now - excess / bend, now * now / 64))
                wanted = wanted if low < wanted < high else (low + high) / 2
                while now != wanted:
                    step, left = _advance(w, k, now - wanted, 1.0)
                    now, k = wanted if left == k else now + step * (wanted - now), left
                    _solve(w, w.signs, k)
        else:
            penalties[t] = 0.0 if energies[t] else math.inf
        for i in range(k):
            codes[t, w.active[i]] = w.values[i]
            for n in range(k):
                w.inverse[i, n] = 0.0
