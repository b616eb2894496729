"""The multiples of facts that add up to a contradiction: to 0, though none is negative and one is positive.

Each monomial counts as an unknown, and a linear program finds the weights. The multiples that it may choose from are
found best first: a monomial that has to cancel calls for the multiples that have it with the other sign.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from bounds.threads import cached_property
from verify.derivations.automatic.polynomials import MARKS, MEAN, NEURON_MEAN, Monomial, Polynomial, Ring
from verify.derivations.deduction import Deduction
from verify.derivations.kernel.terms import ANY, NEURON, POSITIVE, SAMPLE, Signs, Tree, signs

DEEP, BROAD = 0.1, 0.35
"""How much each multiple of a row delays the next, so that one row does not crowd out the others."""

_FIRST_TRY, _GROWTH, _MAX_ROOMS = 12, 2.5, 16
_SECONDS = 2.0
"""The time for one linear program, which needs a hundredth of it."""
_MARKED = (MEAN + NEURON_MEAN) // 2
_RATIOS = (Fraction(1), Fraction(2), Fraction(1, 2), Fraction(4), Fraction(1, 4))


@dataclass(frozen=True, eq=False)
class Row:
    """That a polynomial is positive, not negative or 0, as `head` says. The higher its `cost`, the later it is tried.

    It comes from a `fact`, or says what a `mean` is, or that the `root` has a square, or else is an identity.
    """

    polynomial: Polynomial
    head: str
    cost: float
    fact: Deduction | None = None
    mean: Tree | None = None
    root: Polynomial | None = None

    @cached_property
    def terms(self) -> list[tuple[Monomial, bool]]:
        """Each monomial, and whether its coefficient is positive."""
        return [(m, c.numerator > 0) for m, c in self.polynomial.items()]


class Multiple(NamedTuple):
    """A row times a monomial and a weight. Without a row, it is that monomial alone."""

    row: Row | None
    monomial: Monomial
    weight: Fraction
    is_positive: bool


_Term = tuple[Row, Monomial, bool, int]
"""A row, one of its monomials, whether that has a positive coefficient, and the atoms that may not multiply the row."""


class _Column(NamedTuple):
    multiple: Multiple
    entries: dict[Monomial, float]
    cost: float


def contradiction(
    ring: Ring, rows: Sequence[Row], known: Mapping[int, Signs], seeds: Mapping[Row, float], limit: int, wear: float
) -> list[Multiple] | None:
    """Such multiples, among the first `limit` that the seeds lead to. `known` has the signs of some atoms."""
    search, size, tried = _Search(ring, rows, known, wear), _FIRST_TRY, 0
    for row, cost in seeds.items():
        search.offer(row, 0, 1, cost)
    while True:
        is_last = not search.extend(min(size, limit)) or size >= limit
        if len(usable := search.usable()) > tried and (found := _solved(ring, usable)):
            return found
        if is_last:
            return None
        size, tried = int(size * _GROWTH), len(usable)


class _Search:
    """The columns so far, and a heap of what to do next: add a column, or look for those that cancel a monomial."""

    def __init__(self, ring: Ring, rows: Sequence[Row], known: Mapping[int, Signs], wear: float) -> None:
        self.ring, self.bias, self.wear = ring, ring.ones << 7, wear
        ranges = [POSITIVE if at < len(MARKS) else known.get(at) or signs(a) for at, a in enumerate(ring.atoms)]
        self.unsigned = _mask(each >= {-1, 1} for each in ranges)
        self.negative = _mask(1 not in each for each in ranges)
        self.vanishing = _mask(0 in each or each == ANY for each in ranges)
        self.units = _mask(atom.head in ("y", "a") for atom in ring.atoms)
        self.constants = _mask(all(name.startswith("constant") for name in a.depends) for a in ring.atoms) & ~_MARKED
        self.indexed = {index: _mask(index in a.depends for a in ring.atoms) for index in (SAMPLE, NEURON)}
        self.columns: list[_Column] = []
        self.present: dict[tuple[Monomial, bool], float] = {}
        self.offered: set[tuple[Row | Monomial, Monomial, int]] = set()
        self.heap: list[tuple[float, int, float, Row | None, Monomial, int]] = []
        self.uses: dict[Row, int] = defaultdict(int)
        self.order = count()
        self.rooms: list[tuple[Monomial, int]] = []
        self.terms_with: dict[int, list[_Term]] = defaultdict(list)
        for row in rows:
            barred, atoms = self._barred(row), {at for m in row.polynomial for at, _ in ring.powers(m)}
            varying = {at for at in atoms if not (self.constants | self.units | _MARKED) >> 8 * at & 1}
            for m, is_plus in row.terms:
                own = [at for at, _ in ring.powers(m) if at in varying]
                for at in {*own, *(varying if len(row.terms) == 2 else ())} if own else [*atoms, *([] if m else [-1])]:
                    self.terms_with[at].append((row, m, is_plus, barred))

    def _masks(self, monomial: Monomial) -> tuple[int, int]:
        """The atoms with a positive exponent, and those with a negative one."""
        ones = self.ring.ones
        return (monomial + self.bias - ones) >> 7 & ones, ~(monomial + self.bias) >> 7 & ones

    def _barred(self, row: Row) -> int:
        """The atoms that may not multiply a row. A mean takes no fact that assumes something of its index."""
        if row.mean:
            inner = NEURON_MEAN // 2
            return inner | (self.indexed[SAMPLE] | MEAN // 2 if row.mean.head == "mean" else self.indexed[NEURON])
        depends = {name for condition in (row.fact.fact.given if row.fact else ()) for name in condition.depends}
        return (MEAN // 2 if SAMPLE in depends else 0) | (NEURON_MEAN // 2 if NEURON in depends else 0)

    def sign(self, monomial: Monomial) -> int:
        """1 if a monomial is not negative, −1 if it is not positive, and 0 if neither is known."""
        odd = (monomial + self.bias) >> 1
        return 0 if odd & self.unsigned else -1 if (odd & self.negative).bit_count() % 2 else 1

    def _has_value(self, monomial: Monomial, below: int) -> bool:
        is_root = (monomial + self.bias) & (self.unsigned | self.negative)
        is_small = (monomial + self.bias + 16 * self.ring.ones) & 0xE0 * self.ring.ones == self.bias
        return is_small and not (is_root or below & (self.vanishing | _MARKED))

    def _is_nonzero(self, monomial: Monomial) -> bool:
        return not self._masks(monomial)[0] & self.vanishing & ~self.units

    def offer(self, row: Row, monomial: Monomial, side: int, cost: float) -> None:

        heappush(self.heap, (cost + self.wear * self.uses[row], next(self.order), cost, row, monomial, side))

    def extend(self, size: int) -> bool:
        """Add columns until there are so many. False if there are no more."""
        while self.heap and len(self.columns) < size:
            turn, _, cost, row, monomial, side = heappop(self.heap)
            if row is None:
                self._cancel(monomial, side > 0, cost)
            elif (row, monomial, side) in self.offered:
                continue
            elif cost + self.wear * self.uses[row] > turn + 0.5:
                self.offer(row, monomial, side, cost)
            else:
                self.offered.add((row, monomial, side))
                self.uses[row] += 1
                self._add(row, monomial, side, turn)
        return bool(self.heap)

    def _add(self, row: Row, monomial: Monomial, side: int, cost: float) -> None:
        multiple = Multiple(row, monomial, Fraction(side), row.head == "lt" and self._is_nonzero(monomial))
        entries = {self.ring.times(m, monomial): float(c) * side for m, c in row.polynomial.items()}
        self.columns.append(_Column(multiple, entries, 1 + 4 * row.cost))
        for m, c in entries.items():
            if (m, c > 0) not in self.present:
                self.present[m, c > 0] = cost
                squared = sum(1 << 8 * at for at, k in self.ring.powers(m) if k >= 4) if c < 0 else 0
                if squared and self.sign(m) == 1 and len(self.rooms) < _MAX_ROOMS:
                    self.rooms.append((m, squared))
                # A monomial that helps the contradiction can be dropped, so it is less urgent to cancel it.
                wait = (1.0 if self.sign(m) * c < 0 else 0.0) + (1.0 if (m, c < 0) in self.present else 0.0)
                heappush(self.heap, (cost + wait, next(self.order), cost + wait, None, m, -1 if c > 0 else 1))

    def _cancel(self, wanted: Monomial, is_plus: bool, cost: float) -> None:
        """Offer the multiples that have this monomial with this sign."""
        times, present, (up, down) = self.ring.times, self.present, self._masks(wanted)
        size = (up | down).bit_count()
        near = (each for at, _ in self.ring.powers(wanted) or [(-1, 0)] for each in self.terms_with[at])
        for row, own, is_own_plus, barred in dict.fromkeys(near):
            factor, side = times(wanted, -own), 1 if is_own_plus == is_plus else -1
            if (row.head != "eq" and self.sign(factor) != side) or (row, factor, side) in self.offered:
                continue
            above, below = self._masks(factor)
            if (above | below) & barred or not self._has_value(factor, below):
                continue
            others = [(times(m, factor), is_positive != (side > 0)) for m, is_positive in row.terms if m != own]
            new = [each[0] for each in others if each not in present]
            own_up, own_down = self._masks(own)
            is_apart = others and len(new) == len(others) and not (own_up & up | own_down & down) & ~_MARKED
            if is_apart and (len(new) > 1 or self._size(new[0]) > size):
                continue
            # What the row's term has and the wanted monomial lacks must be divided out, which is seldom right.
            foreign = (own_up & below | own_down & above) & ~self.units
            step = row.cost + 0.3 * min(len(new), 4) + (0.1 * max(self._size(new[0]) - size, 0) if new else 0)
            step += 0.5 * foreign.bit_count() + 1.0 * (foreign & ~self.constants).bit_count()
            self.offer(row, factor, side, 0.8 * cost + (step if new else step / 4))
        if self.sign(wanted) != (1 if is_plus else -1):
            self._squares(wanted, is_plus, cost)

    def _size(self, monomial: Monomial) -> int:
        above, below = self._masks(monomial)
        return (above | below).bit_count()

    def _squares(self, wanted: Monomial, is_plus: bool, cost: float) -> None:
        """Offer each square c·(λu ± v)² whose cross term is wanted, and whose c·u² there is room for."""
        times, up = self.ring.times, self._masks(wanted)[0]
        for unmarked, squared in self.rooms:
            # A constant is its own mean, so there is room for it under one too.
            room = unmarked | wanted & (MEAN | NEURON_MEAN)
            if not squared & up or (room ^ wanted) & (MEAN | NEURON_MEAN) or room == wanted:
                continue
            ratio = times(wanted, -room)
            other = times(wanted, ratio)
            is_met = (other, False) in self.present
            if not (is_met or (squared & up & ~self.constants and self._masks(other)[1] == self._masks(wanted)[1])):
                continue
            u = -sum(k << 8 * at for at, k in self.ring.powers(ratio) if k < 0)
            common, v = times(room, -2 * u), times(ratio, u)
            if self.sign(common) != 1 or not all(self._has_value(m, self._masks(m)[1]) for m in (common, u, v)):
                continue
            if (key := (wanted, min(room, other), is_plus)) not in self.offered:
                self.offered.add(key)
                for k in _RATIOS if is_met else _RATIOS[:1]:
                    root = {u: k, v: Fraction(1 if is_plus else -1)}
                    row = Row(self.ring.product(root, root), "le", 1, root=root)
                    self.offer(row, common, 1, 0.8 * cost + (0.5 if is_met else 1.5))

    def usable(self) -> list[_Column]:
        """The columns whose every monomial can cancel, with those of the monomials that can be dropped."""
        slack = {m: sign for m in {0, *(m for m, _ in self.present)} if (sign := self.sign(m))}
        having: dict[tuple[Monomial, bool], set[int]] = defaultdict(set, {(m, s > 0): {-1} for m, s in slack.items()})
        for k, each in enumerate(self.columns):
            for m, c in each.entries.items():
                having[m, c > 0].add(k)
        lacking, left = [(m, not s) for m, s in having if (m, not s) not in having], set(range(len(self.columns)))
        while lacking:
            monomial, is_plus = lacking.pop()
            for k in having[monomial, not is_plus] & left:
                left.remove(k)
                for m, c in self.columns[k].entries.items():
                    having[m, c > 0].remove(k)
                    lacking += [] if having[m, c > 0] else [(m, c > 0)]
        columns = [self.columns[k] for k in sorted(left)]
        dropped = [
            _Column(Multiple(None, m, Fraction(sign), self._is_nonzero(m)), {m: sign}, 0.1)
            for m, sign in sorted(slack.items())
            if having[m, sign < 0]
        ]
        return [*columns, *dropped]


def _mask(flags: Iterator[bool]) -> int:
    return sum(1 << 8 * at for at, flag in enumerate(flags) if flag)


def _solved(ring: Ring, columns: list[_Column]) -> list[Multiple] | None:
    """The cheapest weights with which the columns add up to 0, and the positive ones among them to 1."""
    if not any(each.multiple.is_positive for each in columns):
        return None
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csc_array

    rows: dict[Monomial | None, int] = {None: 0}
    values, places, starts = list[float](), list[int](), [0]
    for each in columns:
        size = max(map(abs, each.entries.values()), default=1)
        entries = [*([(None, size)] if each.multiple.is_positive else []), *each.entries.items()]
        values += [c / size for _, c in entries]
        places += [rows.setdefault(m, len(rows)) for m, _ in entries]
        starts.append(len(values))
    target = np.eye(1, len(rows))[0]
    # The solver of scipy 1.14 takes only indices of 32 bits.
    compressed: Any = (values, np.array(places, np.int32), np.array(starts, np.int32))
    matrix = csc_array(compressed, shape=(len(rows), len(columns)))
    weights = milp(
        [each.cost for each in columns],
        constraints=LinearConstraint(matrix, target, target),
        options={"time_limit": _SECONDS},
    ).x
    if weights is None:
        return None
    return _exact(ring, [each.multiple for each, weight in zip(columns, weights, strict=True) if weight > 1e-12])


def _exact(ring: Ring, chosen: list[Multiple]) -> list[Multiple] | None:
    """The columns of a vertex are independent, so elimination gives their exact weights."""
    columns = [_summand(ring, each) for each in chosen]
    monomials = dict.fromkeys(m for column in columns for m in column)
    matrix: list[list[Fraction | int]] = [[*(column.get(m, 0) for column in columns), 0] for m in monomials]
    matrix.append([*(int(each.is_positive) for each in chosen), 1])
    reduced, rank = fmpq_mat([[fmpq(c.numerator, c.denominator) for c in row] for row in matrix]).rref()
    if rank != len(chosen) or reduced[rank - 1, rank - 1] != 1:
        return None
    weights = [Fraction(int(reduced[k, rank].p), int(reduced[k, rank].q)) for k in range(rank)]
    unit = next((weight for weight in weights if weight), 1)
    found = [each._replace(weight=each.weight * w / unit) for each, w in zip(chosen, weights, strict=True) if w]
    return found if min(weights) >= 0 else None


def _summand(ring: Ring, multiple: Multiple) -> Polynomial:
    factor = {multiple.monomial: multiple.weight}
    return ring.product(multiple.row.polynomial, factor) if multiple.row else factor
