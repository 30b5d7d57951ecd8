"""Recurring streams: one counterparty, a rhythm from weekly to monthly, and a steady amount. They need no words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from txscore_core.arrays import Flags, Floats, Ints, distinct, opens_run, run_numbers, stable_order, sums
from txscore_core.categories.kinds import ROLES
from txscore_core.categories.past import Past, has_kind, has_role

MONTH = 365.25 / 12
PERIODS = {"weekly": 7, "fortnightly": 14, "twice a month": MONTH / 2, "four-weekly": 28, "monthly": MONTH}
# What a gap of so many days is a vote for. Weekends, holidays and "the last Friday" all move a payment.
NO_GAP, WEEK, HALF_MONTH, WHOLE_MONTH, IRREGULAR = range(5)
SHORTEST_MONTH = 26
BEAT_OF_GAP = np.full(38, IRREGULAR, dtype=np.int8)
BEAT_OF_GAP[0], BEAT_OF_GAP[6:9], BEAT_OF_GAP[12:20], BEAT_OF_GAP[SHORTEST_MONTH:37] = (
    NO_GAP,
    WEEK,
    HALF_MONTH,
    WHOLE_MONTH,
)
BEAT_DAYS = np.array([np.inf, 7, MONTH / 2, MONTH])
SHIFT_DAYS = 5  # How far weekends and holidays may move a payment.
LONGEST_CYCLE = 35  # Days between two monthly payments, at most.
ON_BEAT_SHARE = 0.66
LARGE_SHARE = 0.1  # Of a month's payments.
STEADY, FIXED = 0.3, 0.05  # The most that half of the payments differ from the one before, as a share of the larger.
SIMILAR_RECEIPTS, SIMILAR_PAYMENTS = 1.3, 1.1  # A larger step between sorted amounts parts two streams.


@dataclass(frozen=True)
class Streams:
    rows: Ints  # Positions in the past, by stream and then by date.
    number: Ints  # Each of those rows' stream.
    period: Floats  # Per stream, as are the next two: one of PERIODS.
    steady: Flags
    fixed: Flags


NO_STREAMS = Streams(*(np.empty(0, dtype) for dtype in (np.intp, np.intp, np.float64, np.bool_, np.bool_)))  # type: ignore[arg-type]


class _Groups(NamedTuple):
    """Rows that may be streams, by group and then by date. `opens` marks each group's first."""

    rows: Ints
    opens: Flags


def find_streams(past: Past) -> Streams:
    """By counterparty; then, for rows whose text varies or says nothing, by similar and by equal amounts."""
    outgoing = past.amount < 0
    side = 2 * len(ROLES) * past.owner + (2 * past.role + outgoing)
    width = int(past.counterparty.max()) + 1
    left = past.amount != 0
    rows: Ints = np.flatnonzero(left)
    found = [_streams_among(past, _grouped(rows, (side * width + past.counterparty).take(rows)), least_gaps=2)]
    left[found[0].rows] = False
    # Shopping is no stream in disguise, nor is a small payment of a size that never recurs.
    unexplained = left & outgoing & has_kind(past.kind, "unknown", "person")
    spent = sums(past.owner, np.minimum(past.amount, 0), len(past.history)) * MONTH / np.maximum(past.history, MONTH)
    is_large = past.amount <= (LARGE_SHARE * spent).take(past.owner)
    may_vary = left & (~outgoing | has_role(past.role, "bills", "loan", "repayment") | unexplained & is_large)
    left = may_vary.copy()
    left[_recurring_sizes(past, np.flatnonzero(unexplained))] = True
    rows = np.flatnonzero(left)
    rows, parted, step = _by_amount(past, rows, side[rows] * width + past.counterparty[rows] * outgoing[rows])
    similar = np.where(outgoing[rows], SIMILAR_PAYMENTS, SIMILAR_RECEIPTS)
    for eligible, parts, least_gaps in ((may_vary, step > similar, 3), (left, step > 1, 2)):
        group = run_numbers(parted | parts)
        kept = eligible[rows] & (np.bincount(group).take(group) > 1)
        in_date_order = stable_order(rows[kept])
        groups = _grouped(rows[kept][in_date_order], group[kept][in_date_order])
        found.append(_streams_among(past, groups, least_gaps=least_gaps))
        left[found[-1].rows] = False
    unfound = np.ones(len(left), dtype=np.bool_)
    unfound[np.concatenate([each.rows for each in found])] = False
    return _joined([*found, _seen_once(past, unfound)])


def could_be_monthly(past: Past, rows: Ints) -> Flags:
    """Whether the statements are too short to show the month before each row, or the month after it."""
    age = past.age[rows]
    return np.asarray(np.maximum(age, past.history[past.owner[rows]] - age) <= LONGEST_CYCLE)


def _seen_once(past: Past, unfound: Flags) -> Streams:
    """Statements of one to two months may hold a single pay or bill. Unnamed pay must be most of the money in."""
    is_short = (past.history > MONTH) & (past.history <= 2 * LONGEST_CYCLE)
    if not is_short.any():
        return NO_STREAMS
    rows = np.flatnonzero(is_short.take(past.owner) & (past.amount != 0))
    party = distinct(2 * past.payee_keys(rows) + (past.amount[rows] < 0))[0]
    rows = rows[(np.bincount(party).take(party) == 1) & unfound[rows] & could_be_monthly(past, rows)]
    amount, role = past.amount[rows], past.role[rows]
    received = sums(past.owner, np.maximum(past.amount, 0), len(past.history))[past.owner[rows]]
    is_pay = has_role(role, "income") | has_role(role, "ordinary") & (2 * amount > received)
    rows = rows[np.where(amount > 0, is_pay, has_role(role, "bills", "loan", "repayment"))]
    unproved = np.zeros(len(rows), dtype=np.bool_)
    return Streams(rows, np.arange(len(rows)), np.full(len(rows), MONTH), unproved, unproved)


def _recurring_sizes(past: Past, rows: Ints) -> Ints:
    slot, slots = past.size_hashes(rows)
    return np.asarray(rows[np.bincount(slot, minlength=slots).take(slot) > 1])


def _grouped(rows: Ints, keys: Ints) -> _Groups:
    order = stable_order(keys)
    return _Groups(rows.take(order), opens_run(keys.take(order)))


def _by_amount(past: Past, rows: Ints, keys: Ints) -> tuple[Ints, Flags, Floats]:
    """The rows by key and then by size; where a key starts; and each size over the one before."""
    size = np.abs(past.amount[rows]).astype(np.float32)
    order = stable_order(size.view(np.int32))
    order = order.take(stable_order(keys.take(order)))
    size = size.take(order)
    return rows.take(order), opens_run(keys.take(order)), size / np.roll(size, 1)


def _streams_among(past: Past, groups: _Groups, *, least_gaps: int) -> Streams:
    rows, opens = groups
    if not len(rows):
        return NO_STREAMS
    group, beat = run_numbers(opens), _beats(past, rows, opens)
    count = int(group[-1]) + 1
    votes = np.bincount(beat * np.int64(count) + group, minlength=5 * count).reshape(5, count)
    best = np.maximum(np.maximum(votes[WEEK], votes[HALF_MONTH]), votes[WHOLE_MONTH])
    hopeful = np.flatnonzero(best >= np.maximum(ON_BEAT_SHARE * votes[WEEK:].sum(axis=0), 1))
    rhythm = votes[WEEK:IRREGULAR, hopeful].argmax(axis=0) + WEEK
    starts = np.flatnonzero(opens)
    first = starts[hopeful]
    # Short statements cannot show as many payments, so fewer will do.
    began, ended = (ages[hopeful] for ages in past.covered(rows, starts))
    possible = (began - ended - SHIFT_DAYS) // BEAT_DAYS[rhythm] - 1
    # Nor can a job that has just begun, which only its words can tell from chance.
    is_new_pay = (
        has_role(past.role[rows[first]], "income") & np.logical_and.reduceat(past.has_payee.take(rows), starts)[hopeful]
    )
    possible = np.where(is_new_pay, np.minimum(possible, past.age[rows[first]] // BEAT_DAYS[rhythm] - 1), possible)
    enough = best[hopeful] >= np.minimum(possible, least_gaps + (rhythm != WHOLE_MONTH))
    if not enough.any():
        return NO_STREAMS
    rhythm_of = np.zeros(count, dtype=np.int8)
    rhythm_of[hopeful[enough]] = rhythm[enough]
    kept = np.flatnonzero(rhythm_of.take(group))
    return _confirmed(past, rows[kept], group[kept], rhythm_of)


def _beats(past: Past, rows: Ints, opens: Flags) -> Ints:
    """What the gap before each row votes for. One with days missing from the statements has no vote."""
    gap = _gaps(past.age.take(rows), opens)
    if past.calendar_age is not past.age:
        gap *= gap == _gaps(past.calendar_age.take(rows), opens)
    beat = BEAT_OF_GAP.take(gap, mode="clip")
    # A monthly payment that came well before its day, as at Christmas, or well after: two gaps make two months.
    long = np.flatnonzero((gap > LONGEST_CYCLE) & (gap < 1.5 * MONTH))
    for short in (long - 1, np.minimum(long + 1, len(gap) - 1)):
        two_months = np.abs(gap[long] + gap[short] - 2 * MONTH) <= SHIFT_DAYS
        beat[long[two_months]] = beat[short[two_months]] = WHOLE_MONTH
    return beat


def _gaps(age: Ints, opens: Flags) -> Ints:
    gap = np.zeros_like(age)
    np.subtract(age[:-1], age[1:], out=gap[1:])
    gap *= ~opens
    return gap


def _confirmed(past: Past, rows: Ints, group: Ints, rhythm_of: Ints) -> Streams:
    """The groups' rows that are on the beat, where their amounts are steady. A day's rows are one payment."""
    opens_day = opens_run(group) | opens_run(past.age[rows])
    payment, days, group = run_numbers(opens_day), rows[opens_day], group[opens_day]
    size, opens, rhythm = np.abs(np.bincount(payment, past.amount[rows])), opens_run(group), rhythm_of[group]
    number, first, beat = run_numbers(opens), np.flatnonzero(opens), _beats(past, days, opens)
    regular, gap = beat == rhythm, _gaps(past.age[days], opens)

    def count(flags: Flags | Ints) -> Floats:
        return np.add.reduceat(flags, first, dtype=np.float64)

    def mostly(flags: Flags) -> Flags:
        return 2 * count(flags & regular) >= count(regular)

    before = np.roll(size, 1)
    change = np.abs(size - before) / np.maximum(size, before) * ~opens
    earlier = np.roll(size, 2)
    after_peak = (np.abs(size - earlier) <= FIXED * size) & ~np.roll(opens, 1) & (count(regular) == 2)[number]
    steady = mostly((change <= STEADY) | after_peak)  # One bonus among three payments spoils both changes.
    has_payee = np.logical_and.reduceat(past.has_payee[rows], np.flatnonzero(opens_day)[first])
    # Without a payee, two streams may pass for one. Their amounts then jump, or take turns.
    takes_turns = (change > 2 * FIXED) & (size == earlier) & ~np.roll(opens, 1)
    only_monthly = count((beat != NO_GAP) & (gap < SHORTEST_MONTH)) == 0
    is_single = has_payee | only_monthly | (count((change > STEADY) | takes_turns) == 0)
    accepted = is_single & (steady | has_role(past.role[days[first]], "income", "bills", "loan", "repayment"))
    # Among payments that nobody has named, only the very same amount is more than chance.
    fixed = np.where(has_payee, mostly(change <= FIXED), mostly(change == 0))

    weeks = np.array([0, 7, 14, 28])[rhythm[first]]
    in_weeks = mostly(gap % 7 == 0) & (count(gap * regular) < (weeks + 0.5) * count(regular)) & (count(regular) > 1)
    period = np.where(in_weeks, weeks, BEAT_DAYS[rhythm[first]])
    # The latest payment has no later one to vouch for it, so it may be early, or follow a missed one.
    beats = gap / BEAT_DAYS[rhythm]
    is_latest = np.roll(opens, -1) & (beats > 0.5) & (beats < 2.5) & (change <= FIXED)
    kept = ((_on_beat(past.age[days], group, beat, rhythm) | is_latest) & accepted[number])[payment]
    renumbered = (np.cumsum(accepted) - 1)[number[payment[kept]]]
    return Streams(rows[kept], renumbered, period[accepted], steady[accepted], fixed[accepted])


def _on_beat(age: Ints, group: Ints, beat: Ints, rhythm: Ints) -> Flags:
    """Whether each payment lies one beat from another, even with a stray payment between them."""
    follows = (beat == rhythm) | (beat == NO_GAP) & ~opens_run(group)
    on_beat: Flags = follows | np.roll(follows, -1)
    skips_one = (group[2:] == group[:-2]) & (BEAT_OF_GAP.take(age[:-2] - age[2:], mode="clip") == rhythm[2:])
    on_beat[2:] |= skips_one
    on_beat[:-2] |= skips_one
    return on_beat


def _joined(parts: list[Streams]) -> Streams:
    starts = np.cumsum([0, *(len(part.period) for part in parts)])
    return Streams(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.number + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.period for part in parts]),
        np.concatenate([part.steady for part in parts]),
        np.concatenate([part.fixed for part in parts]),
    )
