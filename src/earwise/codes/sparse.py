"""Coding signals with a fixed set of columns: sparsely, or densely as a control."""

import functools
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.arguments import require_choice
from earwise.codes.lasso import gram_of, lasso
from earwise.errors import EarwiseError

Solver = Literal["l1", "l1-exact", "l2"]
MOST_COLUMNS = 12_000  # their Gram matrix takes 1.2 GB
_ACTIVE = 1e-6  # of the largest coefficient


class Code(NamedTuple):
    """`coefficients` are of the columns as given; `met` is False where the bound was not."""

    coefficients: np.ndarray
    met: np.ndarray


@dataclass(frozen=True, eq=False, init=False, repr=False)
class SparseCoder:
    """Finds c in y = Dc. Columns count at unit norm, so that none is favoured for being loud.

    Parameters
    ----------
    columns : array, shape (n_rows, n_columns)
        D.
    signed : bool
        Whether coefficients may be negative. The pseudoinverse always lets them.
    expectation : array, shape (n_columns,), optional
        Each column's cost is divided by this.
    """

    signed: bool
    _atoms: np.ndarray  # as rows, scaled so that every unit of coefficient costs 1
    _scales: np.ndarray

    def __init__(
        self, columns: ArrayLike, *, signed: bool = True, expectation: ArrayLike = 1.0
    ) -> None:
        atoms, expected = _real(columns, "columns").T, _real(expectation, "expectation")
        if atoms.ndim != 2 or not atoms.size or len(atoms) > MOST_COLUMNS:
            raise EarwiseError(
                f"The L1 and L2 solvers take 1 to {MOST_COLUMNS:,} columns, shape (n_rows, "
                f"n_columns); got {atoms.T.shape}."
            )
        if expected.shape not in ((), (len(atoms),)) or expected.min() <= 0:
            raise EarwiseError("expectation needs a number above 0 for each column.")
        norms = np.linalg.norm(atoms, axis=1)
        scales = expected / np.where(norms > 0, norms, np.inf)
        vars(self).update(
            signed=signed, _atoms=np.ascontiguousarray(atoms * scales[:, None]), _scales=scales
        )

    @functools.cached_property
    def _gram(self) -> np.ndarray:
        return gram_of(self._atoms)

    @functools.cached_property
    def _pseudoinverse(self) -> np.ndarray:
        return np.linalg.pinv(self._atoms)

    def encode(
        self,
        signals: ArrayLike,
        solver: Solver = "l1",
        *,
        noise: float = 0.1,
        penalty: float | None = None,
    ) -> Code:
        """Code one signal, shape (n_rows,), or many, shape (n_signals, n_rows).

        Parameters
        ----------
        solver : {"l1", "l1-exact", "l2"}
            The least sum of sizes that leaves a share `noise` of the signal's norm, or else the
            closest fit; the least that leaves nothing; or the least sum of squares.
        noise : float
        penalty : float, optional
            For "l1": minimise ½|y - Dc|² + penalty |c|₁ instead.

        Returns
        -------
        coefficients : ndarray, shape ([n_signals,] n_columns)
        met : ndarray of bool, shape ([n_signals,])
            False where no code is within `noise`.
        """
        given = _real(signals, "signals")
        if given.ndim not in (1, 2) or given.shape[-1] != self._atoms.shape[1]:
            raise EarwiseError(
                f"Signals need {self._atoms.shape[1]} values each, got shape {given.shape}."
            )
        require_choice("solver", solver, get_args(Solver))
        if not (1e-4 <= noise < 1 and (penalty is None or 0 < penalty < math.inf)):
            raise EarwiseError("noise must be from 0.0001 to under 1, and penalty above 0.")
        rows = np.atleast_2d(given)
        met = np.ones(len(rows), dtype=bool)
        if solver == "l1":
            codes, penalties = lasso(
                self._atoms, rows, signed=self.signed, penalty=penalty, noise=noise, gram=self._gram
            )
            met = penalties > 0
        elif solver == "l2":
            codes = rows @ self._pseudoinverse
        else:
            codes = np.reshape([self._exact(row) for row in rows], (len(rows), len(self._atoms)))
        return Code(
            (codes * self._scales).reshape(*given.shape[:-1], len(self._atoms)),
            met.reshape(given.shape[:-1]),
        )

    def _exact(self, signal: np.ndarray) -> np.ndarray:
        from scipy.optimize import linprog

        size, n = float(np.abs(signal).max()) or 1, len(self._atoms)
        matrix = np.hstack([self._atoms.T, -self._atoms.T][: 1 + self.signed])
        found = linprog(
            np.ones(matrix.shape[1]), A_eq=matrix, b_eq=signal / size, options={"presolve": False}
        )
        if not found.success:
            raise EarwiseError(
                f"The equality is infeasible: no {'' if self.signed else 'non-negative '}sum of "
                "the dictionary's columns gives the signal exactly, as is usual for real sound. "
                "Use the solver l1, which allows for noise."
            )
        return size * (found.x[:n] - found.x[n:] if self.signed else found.x)

    def receptive_fields(self, coefficients: ArrayLike) -> np.ndarray:
        """How each coefficient of one code changes with the signal, while the same are active.

        The shape is (n_columns, n_rows), and a silent unit's row is 0.
        """
        given = _real(coefficients, "coefficients")
        if given.shape != self._scales.shape:
            raise EarwiseError(
                f"Give one code of {len(self._scales)} coefficients, not shape {given.shape}."
            )
        units = active(given / np.where(self._scales > 0, self._scales, 1))
        fields = np.zeros_like(self._atoms)
        fields[units] = np.linalg.pinv(self._atoms[units]).T * self._scales[units, None]
        return fields


def active(coefficients: np.ndarray) -> np.ndarray:
    sizes = np.abs(coefficients)
    return sizes > _ACTIVE * sizes.max(axis=-1, keepdims=True)


def _real(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise EarwiseError(f"{name} must be real numbers, without NaN or infinity.")
    return array.astype(float)
