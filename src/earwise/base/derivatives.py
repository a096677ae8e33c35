"""The ONNX operators of earwise's networks, each with its derivative, for one example at a time.

Each takes its inputs and attributes. It returns its output, and for each input that has one, a
function from the output's gradient to that input's.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import LANES, fma, half_tanh, load, splat, store

Array = np.ndarray
Result = tuple[Array, Sequence[Callable[[Array], Array]]]


def _rows(x: Array) -> Array:
    return x.reshape(-1, x.shape[-1])


def _summed_to(x: Array) -> Callable[[Array], Array]:
    """Undo the broadcasting of a bias."""
    return lambda g: g if g.shape == x.shape else _rows(g).sum(axis=0)


def _reshaped(x: Array, y: Array) -> Result:
    return y, [lambda g: g.reshape(x.shape)]


def _relu(x: Array) -> Result:
    return np.maximum(x, 0), [lambda g: g * (x > 0)]


def _transpose(x: Array, perm: list[int]) -> Result:
    return x.transpose(perm), [lambda g: g.transpose(np.argsort(perm))]


def _reverse(x: Array, starts: Array, _ends: Array, axes: Array, steps: Array) -> Result:
    if (starts.tolist(), axes.tolist(), steps.tolist()) != ([-1], [0], [-1]):
        raise NotImplementedError("Slice")
    return x[::-1], [lambda g: g[::-1]]


def _matmul(x: Array, w: Array) -> Result:
    rows = np.ascontiguousarray(_rows(x))
    to_x, to_w = lambda g: (_rows(g) @ w.T).reshape(x.shape), lambda g: rows.T @ _rows(g)
    return (rows @ w).reshape(*x.shape[:-1], -1), [to_x, to_w]


def _normalise(x: Array, gain: Array, bias: Array, epsilon: float, **_: Any) -> Result:
    centred = x - x.mean(axis=-1, keepdims=True)
    scale = (np.square(centred).mean(axis=-1, keepdims=True) + np.float32(epsilon)) ** -0.5
    unit = centred * scale

    def to_x(g: Array) -> Array:
        g = g * gain
        along = (g * unit).mean(axis=-1, keepdims=True)
        return scale * (g - g.mean(axis=-1, keepdims=True) - unit * along)

    return unit * gain + bias, [to_x, lambda g: _rows(g * unit).sum(axis=0), _summed_to(bias)]


def _convolve(
    x: Array, w: Array, bias: Array, pads: list[int], strides: list[int], **_: Any
) -> Result:
    """As a product with the matrix of patches. Maps lie last in memory, so patches are runs."""
    (n_out, n_in, height, width), (top, left, bottom, right) = w.shape, pads
    padded = np.zeros((top + x.shape[2] + bottom, left + x.shape[3] + right, n_in), np.float32)
    inner = np.s_[top : top + x.shape[2], left : left + x.shape[3]]
    padded[inner] = x[0].transpose(1, 2, 0)
    lines, step = padded.reshape(len(padded), -1), strides[1] * n_in
    windows = np.lib.stride_tricks.sliding_window_view(lines, (height, width * n_in))
    patches = np.ascontiguousarray(windows[:: strides[0], ::step])
    rows, matrix = patches.reshape(-1, w[0].size), w.transpose(0, 2, 3, 1).reshape(n_out, -1)

    def by_place(g: Array) -> Array:
        return g[0].transpose(1, 2, 0).reshape(-1, n_out)

    def to_x(g: Array) -> Array:
        total = np.zeros_like(padded)
        spread = (by_place(g) @ matrix).reshape(patches.shape)
        _add_patches(spread, strides[0], step, total.reshape(lines.shape))
        return total[inner].transpose(2, 0, 1)[None]

    def to_w(g: Array) -> Array:
        return (by_place(g).T @ rows).reshape(n_out, height, width, n_in).transpose(0, 3, 1, 2)

    y = rows @ matrix.T
    y += bias
    y = y.reshape(*patches.shape[:2], n_out).transpose(2, 0, 1)[None]
    return y, [to_x, to_w, lambda g: np.ones(len(rows), np.float32) @ by_place(g)]


@kernel
def _add_patches(patches: Array, down: int, across: int, lines: Array) -> None:
    for i in range(patches.shape[0]):
        for j in range(patches.shape[1]):
            for k in range(patches.shape[2]):
                run, line = patches[i, j, k], lines[i * down + k, j * across :]
                for n in range(len(run)):
                    line[n] += run[n]


def _packed(matrix: Array) -> Array:
    """For `_add_product`: the columns in groups of 16, each group's rows one after another."""
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, LANES).swapaxes(0, 1))


def _lstm(x: Array, w: Array, r: Array, bias: Array, hidden_size: int) -> Result:
    """From rest. The gates are in ONNX's order: input, output, forget, cell."""
    if hidden_size % LANES:
        raise NotImplementedError("LSTM")
    rows = np.ascontiguousarray(_rows(x))
    gates = rows @ w[0].T + bias.reshape(2, -1).sum(axis=0)
    hidden, cells = np.zeros((2, len(rows) + 1, hidden_size), np.float32)
    _recur(gates, _packed(r[0].T), hidden, cells)
    done: list[Array] = []

    def before_gates(g: Array) -> Array:
        if not done:
            _recur_back(gates, _packed(r[0]), cells, _rows(g).copy())
            done.append(gates)
        return done[0]

    return hidden[1:, None, None], [
        lambda g: (before_gates(g) @ w[0]).reshape(x.shape),
        lambda g: (before_gates(g).T @ rows)[None],
        lambda g: (before_gates(g).T @ hidden[:-1])[None],
        lambda g: np.tile(before_gates(g).sum(axis=0), (1, 2)),
    ]


@inline
def _add_product(x: Array, packed: Array, out: Array) -> None:
    for group in range(len(packed)):
        m, (a, b, c, d) = packed[group], (load(out, group), splat(0), splat(0), splat(0))
        for k in range(0, len(x), 4):
            a, b = fma(splat(x[k]), load(m, k), a), fma(splat(x[k + 1]), load(m, k + 1), b)
            c, d = fma(splat(x[k + 2]), load(m, k + 2), c), fma(splat(x[k + 3]), load(m, k + 3), d)
        store(out, group, (a + b) + (c + d))


@kernel
def _recur(gates: Array, packed: Array, hidden: Array, cells: Array) -> None:
    """Fill `hidden` and `cells` from row 1 on, and leave each gate's opening in `gates`."""
    n, half, two = hidden.shape[1] // LANES, splat(0.5), splat(2)
    for t in range(len(gates)):
        g = gates[t]
        _add_product(hidden[t], packed, g)
        for v in range(3 * n):
            store(g, v, half + half_tanh(half * load(g, v)))
        for v in range(n):
            new = two * half_tanh(load(g, 3 * n + v))
            cell = fma(load(g, 2 * n + v), load(cells[t], v), load(g, v) * new)
            store(g, 3 * n + v, new)
            store(cells[t + 1], v, cell)
            store(hidden[t + 1], v, load(g, n + v) * two * half_tanh(cell))


@kernel
def _recur_back(gates: Array, packed: Array, cells: Array, to_hidden: Array) -> None:
    """Replace each gate's opening by the gradient of its input."""
    n, one, two = cells.shape[1] // LANES, splat(1), splat(2)
    to_cell = np.zeros(cells.shape[1], np.float32)
    for t in range(len(gates) - 1, -1, -1):
        g = gates[t]
        for v in range(n):
            i, o, f, new = load(g, v), load(g, n + v), load(g, 2 * n + v), load(g, 3 * n + v)
            shown, to_h = two * half_tanh(load(cells[t + 1], v)), load(to_hidden[t], v)
            to_c = fma(to_h * o, one - shown * shown, load(to_cell, v))
            store(g, v, to_c * new * i * (one - i))
            store(g, n + v, to_h * shown * o * (one - o))
            store(g, 2 * n + v, to_c * load(cells[t], v) * f * (one - f))
            store(g, 3 * n + v, to_c * i * (one - new * new))
            store(to_cell, v, to_c * f)
        if t:
            _add_product(g, packed, to_hidden[t - 1])


OPERATORS: dict[str, Callable[..., Result]] = {
    "Add": lambda a, b: (a + b, [_summed_to(a), _summed_to(b)]),
    "Cast": lambda x, **_: _reshaped(x, x),
    "Constant": lambda value: (value, []),
    "Conv": _convolve,
    "LayerNormalization": _normalise,
    "LSTM": _lstm,
    "MatMul": _matmul,
    "Mul": lambda x, factor: (x * factor, [lambda g: g * factor]),
    "Relu": _relu,
    "Reshape": lambda x, shape, **_: _reshaped(x, x.reshape(shape)),
    "Sigmoid": lambda x: _reshaped(x, x),  # left out: losses take logits
    "Slice": _reverse,
    "Squeeze": lambda x, axes: _reshaped(x, x.squeeze(tuple(axes))),
    "Transpose": _transpose,
}
