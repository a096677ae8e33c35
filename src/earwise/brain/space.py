"""Where responses were measured: which locations make each patch, and which patches touch."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.arguments import require_choice
from earwise.brain.names import as_names, listed
from earwise.errors import EarwiseError, EarwiseWarning

HEMISPHERES = ("lh", "rh")
RADIUS_MM = 20.0
_TOUCHING = 1.6  # sensors within this many times the distance to their nearest
_CENTRES_AT_ONCE = 128


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    """The places of a map. Make one with `mesh`, `sensors`, `regions` or `from_neighbours`.

    Attributes
    ----------
    kind : str
        `mesh`, `sensors` or `regions`.
    names : tuple of str
        One for each patch, and so for each row of a map. A vertex is called like `lh:1207`.
    locations : tuple of str
        All that a recording may hold, inside the mask or not.
    patches : list of ndarray
        The indices in `locations` of each patch's members.
    edges : ndarray, shape (n_edges, 2)
        The patches that touch, for clustering.
    positions_mm, triangles : ndarray
        Of `locations`, for pictures; empty where there are none.
    """

    kind: str
    names: tuple[str, ...]
    locations: tuple[str, ...]
    patches: list[np.ndarray]
    edges: np.ndarray
    positions_mm: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    triangles: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), int))

    def __repr__(self) -> str:
        sizes = [len(patch) for patch in self.patches]
        return f"<Space: {self.kind}, {len(sizes):,} patches of {min(sizes)} to {max(sizes)}>"

    @classmethod
    def mesh(
        cls,
        positions_mm: ArrayLike,
        triangles: ArrayLike,
        *,
        mask: ArrayLike | None = None,
        radius_mm: float = RADIUS_MM,
        straight: bool = False,
        hemisphere: str | None = None,
        decimated: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> "Space":
        """A patch around each vertex of a surface. `left + right` joins two.

        Parameters
        ----------
        positions_mm : array, shape (n_vertices, 3)
        triangles : array, shape (n_triangles, 3)
        mask : array of vertex numbers or of flags, optional
            Patches are centred in it and clipped to it.
        radius_mm : float
            A patch holds what is nearer than this by the shortest path along edges, which may leave
            the mask; or with `straight`, in a straight line, which crosses sulci.
        hemisphere : "lh" or "rh", optional
            Needed for `.stc` files.
        decimated : (vertex numbers, triangles), optional
            The coarser mesh on which the responses lie, if they are not at every vertex.
        """
        points = _points(positions_mm)
        fine = _indices(triangles, 3, len(points), "triangles")
        vertices, faces = np.arange(len(points)), fine
        if decimated:
            vertices = np.unique(_indices(decimated[0], 1, len(points), "The vertices in use"))
            faces = _indices(decimated[1], 3, len(points), "triangles")
        centres = vertices
        if mask is not None:
            flags = np.asarray(mask).dtype == bool and np.shape(mask) == (len(points),)
            inside = _indices(np.flatnonzero(mask) if flags else mask, 1, len(points), "The mask")
            if not len(centres := np.intersect1d(vertices, inside)):
                raise EarwiseError("The mask holds none of the mesh's vertices.")
        if hemisphere:
            require_choice("hemisphere", hemisphere, HEMISPHERES)
        names = [f"{hemisphere}:{v}" if hemisphere else str(v) for v in vertices.tolist()]
        rows = np.searchsorted(vertices, centres)
        near = _within(points, None if straight else _sides(fine), centres, radius_mm)
        return cls(
            "mesh",
            tuple(names[row] for row in rows),
            tuple(names),
            [rows[patch] for patch in near],
            _among(_sides(faces), centres),
            points[vertices],
            _among(faces, vertices),
        )

    @classmethod
    def sensors(
        cls,
        names: Iterable[str],
        positions_mm: ArrayLike,
        *,
        radius_mm: float | None = None,
        kinds: ArrayLike = 0,
    ) -> "Space":
        """A patch around each sensor: itself and those next to it, or all within `radius_mm`.

        With `kinds`, one for each, every kind has its own spacing, as MEG and EEG do.
        """
        from scipy.spatial.distance import cdist

        points, channels = _points(positions_mm), as_names(names, "Space", "sensors")
        if len(points) != len(channels):
            raise EarwiseError(f"There are {len(channels)} sensors, and {len(points)} positions.")
        apart = cdist(points, points)
        alike = np.equal.outer(kinds, kinds) & (apart > 1e-3 * apart.max())
        alike |= ~alike.any(axis=1, keepdims=True) & (apart > 0)  # the only one of its kind
        nearest = np.where(alike, apart, np.inf).min(axis=1)
        touching = apart < _TOUCHING * np.maximum.outer(nearest, nearest)
        patches = [np.flatnonzero(row) for row in touching]
        if radius_mm is not None:
            patches = _within(points, None, np.arange(len(points)), radius_mm)
        return cls(
            "sensors", channels, channels, patches, np.argwhere(np.triu(touching, 1)), points
        )

    @classmethod
    def regions(
        cls,
        regions: Iterable[str] | Mapping[str, Iterable[object]],
        locations: Iterable[object] = (),
    ) -> "Space":
        """Patches that do not touch: each a location of that name, or the locations that it lists.

        `locations` names all that the recordings hold, in order, if they hold more.
        """
        members = regions if isinstance(regions, Mapping) else {name: [name] for name in regions}
        held = [list(dict.fromkeys(map(str, each))) for each in members.values()]
        if not held or not all(held):
            raise EarwiseError("There must be a region, and each must hold a location.")
        every = dict.fromkeys([*map(str, locations), *(name for each in held for name in each)])
        number = {name: i for i, name in enumerate(every)}
        patches = [np.array([number[name] for name in each]) for each in held]
        names = as_names(members, "Space", "regions")
        return cls("regions", names, tuple(every), patches, np.zeros((0, 2), int))

    @classmethod
    def from_neighbours(cls, patches: Sequence[ArrayLike], edges: ArrayLike = ()) -> "Space":
        """Patch i is centred on location i and holds `patches[i]`; `edges` are pairs that touch."""
        names = tuple(map(str, range(len(patches))))
        members = [np.unique(_indices(patch, 1, len(names), "A patch")) for patch in patches]
        if not members or not all(map(len, members)):
            raise EarwiseError("There must be a patch, and each must hold a location.")
        return cls("regions", names, names, members, _indices(edges, 2, len(names), "edges"))

    def __add__(self, other: "Space") -> "Space":
        if self.kind != other.kind:
            raise EarwiseError(f"A space of {self.kind} cannot join one of {other.kind}.")
        before = len(self.locations)
        return Space(
            self.kind,
            self.names + other.names,
            as_names(self.locations + other.locations, "The two spaces", "locations"),
            self.patches + [patch + before for patch in other.patches],
            np.r_[self.edges, other.edges + len(self.names)],
            np.r_[self.positions_mm, other.positions_mm],
            np.r_[self.triangles, other.triangles + before],
        )

    def rows_of(self, hemisphere: str) -> np.ndarray:
        """The patches that are centred in `lh` or `rh`."""
        require_choice("hemisphere", hemisphere, HEMISPHERES)
        return np.flatnonzero([name.startswith(f"{hemisphere}:") for name in self.names])

    def centres(self) -> np.ndarray:
        """On a mesh or among sensors, the index in `locations` of each patch's centre."""
        number = {name: i for i, name in enumerate(self.locations)}
        return np.array([number[name] for name in self.names])

    def to_arrays(self) -> dict[str, Any]:
        """The arrays that a file of `Maps` keeps of it."""
        sizes = [len(patch) for patch in self.patches]
        return vars(self) | {"patches": np.concatenate(self.patches), "patch_sizes": sizes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Space":
        """The inverse of `to_arrays`."""
        return cls(
            arrays["kind"].item(),
            tuple(arrays["names"].tolist()),
            tuple(arrays["locations"].tolist()),
            np.split(arrays["patches"], np.cumsum(arrays["patch_sizes"])[:-1]),
            *(arrays[name] for name in ("edges", "positions_mm", "triangles")),
        )


def _points(positions_mm: ArrayLike) -> np.ndarray:
    points = np.asarray(positions_mm, dtype=float)
    if points.ndim != 2 or points.shape[1] != 3 or not points.size or not np.isfinite(points).all():
        raise EarwiseError(f"positions_mm must be finite, with shape (n, 3); got {points.shape}.")
    return points


def _indices(given: ArrayLike, width: int, count: int, name: str) -> np.ndarray:
    array = np.asarray(given)
    if array.size and (array.dtype.kind not in "iu" or (width > 1 and array.shape[1:] != (width,))):
        raise EarwiseError(f"{name} must be whole numbers, {width} to a row.")
    if len(outside := array[(array < 0) | (array >= count)]):
        raise EarwiseError(
            f"{name} cannot belong to these {count:,} locations, having {listed(outside.tolist())}."
        )
    return array.astype(np.int64).reshape((-1, width) if width > 1 else -1)


def _sides(triangles: np.ndarray) -> np.ndarray:
    low, high = np.sort(np.r_[triangles[:, :2], triangles[:, 1:], triangles[:, ::2]], axis=1).T
    return np.column_stack(np.divmod(np.unique(low << 32 | high), 1 << 32))


def _among(rows: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The rows whose vertices are all `kept`, numbered as they are there."""
    return np.searchsorted(kept, rows[np.isin(rows, kept).all(axis=1)])


def _within(
    points: np.ndarray, sides: np.ndarray | None, centres: np.ndarray, radius_mm: float
) -> list[np.ndarray]:
    """For each centre, the centres that are nearer than the radius: along `sides`, if given."""
    from scipy import sparse
    from scipy.spatial.distance import cdist

    if not 0 < radius_mm < math.inf:
        raise EarwiseError(f"radius_mm must be above 0, got {radius_mm}.")
    if sides is not None:
        lengths = np.linalg.norm(points[sides[:, 0]] - points[sides[:, 1]], axis=1)
        ends = np.r_[sides, sides[:, ::-1]].astype(np.int32).T
        graph = sparse.csr_array((np.tile(lengths, 2), ends), shape=(len(points),) * 2)
    patches = []
    for some in np.array_split(centres, -(-len(centres) // _CENTRES_AT_ONCE)):
        if sides is None:
            apart = cdist(points[some], points[centres])
        else:
            apart = sparse.csgraph.dijkstra(graph, indices=some, limit=radius_mm)[:, centres]
        patches += [np.flatnonzero(row < radius_mm) for row in apart]
    sizes = {len(patch) for patch in patches}
    if len(centres) > 1 and sizes in ({1}, {len(centres)}):
        holds = "only its centre" if sizes == {1} else "every location"
        warnings.warn(
            f"Within {radius_mm:g} mm, each patch holds {holds}. Check that the radius and the "
            "positions are in millimetres.",
            EarwiseWarning,
            stacklevel=3,
        )
    return patches
