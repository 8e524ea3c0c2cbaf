# cython: language_level=3, wraparound=False, cdivision=True
"""The loops over every passage of a pool. loops.pyi says what each gives.

Indexes are checked, so a damaged block raises an error and reads nothing that is not its own.
"""

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset

import numpy as np

from remefs.index import blocks as layout
from remefs.index import traits

ctypedef Py_ssize_t intp

cdef intp START_LINE = layout.START_LINE, END_LINE = layout.END_LINE, DAY = layout.DAY, TERMS = layout.TERMS
cdef intp TEXT_START = layout.TEXT_START, TEXT_END = layout.TEXT_END, TRAITS = layout.TRAITS, COLUMNS = layout.COLUMNS
cdef intp CLAIM = traits.CLAIM, PROPERTIES = traits.PROPERTIES, CLOCK_SHIFT = traits.CLOCK_SHIFT

# The rows of a pool's table, which has a column for each passage.
cdef enum:
    T_BLOCK, T_FILE, T_RUN, T_START_LINE, T_END_LINE, T_DAY, T_TRAITS, T_SIZE
    T_FIRST_CODE, T_LENGTH, T_LABEL_CODE, T_LABEL_LENGTH, T_TEXT, T_LABEL_TEXT, T_LABEL_SIZE, T_ROWS

cdef enum:
    SIEVE = 4096
    LANES = 16


def lay_out(list blocks):
    cdef const int32_t[:, ::1] rows = layout.as_rows(b"".join([block.rows for block in blocks]))
    cdef intp row, end, b, count = 0
    for row in range(rows.shape[0]):
        count += rows[row, START_LINE] > 0
    table, follows, opening = np.empty((T_ROWS, count), np.intp), np.zeros(count, np.uint8), np.zeros(count)
    cdef intp[:, ::1] t = table
    cdef unsigned char[::1] joined = follows
    cdef double[::1] opens = opening
    cdef intp p = 0, code = 0, label = 0, label_code = 0, run = -1, run_start = 0, first, both
    cdef intp file, position, last_position = 0
    cdef bint opens_note = False
    cdef dict files = {}
    end = 0
    for b, block in enumerate(blocks):
        file, position, first = block.file, block.position, p
        row, end = end, end + len(block.rows) // (4 * COLUMNS)
        for row in range(row, end):
            if rows[row, START_LINE] <= 0:
                label, label_code = row, code
                code += rows[row, TERMS]
                continue
            t[T_BLOCK, p], t[T_FILE, p], t[T_DAY, p], t[T_TRAITS, p] = b, file, rows[row, DAY], rows[row, TRAITS]
            t[T_START_LINE, p], t[T_END_LINE, p] = rows[row, START_LINE], rows[row, END_LINE]
            t[T_FIRST_CODE, p], t[T_LENGTH, p] = code, rows[row, TERMS]
            t[T_LABEL_CODE, p], t[T_LABEL_LENGTH, p] = label_code, rows[label, TERMS]
            t[T_TEXT, p], t[T_SIZE, p] = rows[row, TEXT_START], rows[row, TEXT_END] - rows[row, TEXT_START]
            t[T_LABEL_TEXT, p] = rows[label, TEXT_START]
            t[T_LABEL_SIZE, p] = rows[label, TEXT_END] - rows[label, TEXT_START]
            if p and t[T_FILE, p - 1] == file and position - last_position <= 1:
                both = t[T_TRAITS, p] | t[T_TRAITS, p - 1]
                # A claim stands alone: the one beside it is no context, and has its own dates.
                joined[p] = not both & PROPERTIES and (not both & CLAIM or t[T_START_LINE, p] == t[T_END_LINE, p - 1])
            if not joined[p]:
                run, run_start, opens_note = run + 1, p, position == 0
            t[T_RUN, p] = run
            if opens_note and not t[T_TRAITS, p] & PROPERTIES:
                opens[p] = 1.0 / (1 + p - run_start)
            code += rows[row, TERMS]
            last_position = position
            p += 1
        files[file] = range(files[file].start if file in files else first, p)
    return table, follows.view(bool), opening, files


cdef class Tally:
    cdef const uint32_t[::1] codes, wanted
    cdef unsigned char sieve[SIEVE]

    def __cinit__(self, codes, wanted):
        cdef intp k
        self.codes, self.wanted = codes, np.array(wanted, np.uint32)
        memset(self.sieve, 0, SIEVE)
        for k in range(self.wanted.shape[0]):
            self.sieve[self.wanted[k] % SIEVE] = 1

    cdef int count(self, intp first, intp length, double[:, ::1] counts, intp passage) except -1:
        cdef intp at, k
        cdef uint32_t code
        if length <= 0:
            return 0
        if first < 0 or first + length > self.codes.shape[0]:
            raise IndexError("a passage lies outside its block")
        cdef const uint32_t *codes = &self.codes[first]
        for at in range(length):
            code = codes[at]
            if self.sieve[code % SIEVE]:
                for k in range(self.wanted.shape[0]):
                    if self.wanted[k] == code:
                        counts[k, passage] += 1
        return 0


def tally(const intp[:, ::1] t, codes, wanted):
    cdef Tally terms = Tally(codes, wanted)
    cdef intp p, k, kinds = len(wanted), count = t.shape[1]
    in_text, in_label = np.zeros((kinds, count)), np.zeros((kinds, count))
    cdef double[:, ::1] own = in_text, label = in_label
    for p in range(count):
        terms.count(t[T_FIRST_CODE, p], t[T_LENGTH, p], own, p)
        if p and t[T_LABEL_CODE, p] == t[T_LABEL_CODE, p - 1] and t[T_LABEL_LENGTH, p] == t[T_LABEL_LENGTH, p - 1]:
            for k in range(kinds):
                label[k, p] = label[k, p - 1]
        else:
            terms.count(t[T_LABEL_CODE, p], t[T_LABEL_LENGTH, p], label, p)
            for k in range(kinds):
                label[k, p] = label[k, p] > 0
    return in_text, in_label


def rarities(const intp[::1] block, const double[:, ::1] present, list frequencies, intp blocks):
    cdef intp k, p, passages, in_blocks, last, count = block.shape[0], pooled = block[count - 1] + 1
    cdef double having, everywhere = <double> max(blocks, pooled) * count / pooled
    cdef list found = []
    for k in range(present.shape[0]):
        passages, in_blocks, last = 0, 0, -1
        for p in range(count):
            if present[k, p] > 0:
                passages += 1
                in_blocks += block[p] != last
                last = block[p]
        having = min(<double> frequencies[k] * max(passages, 1) / max(in_blocks, 1), everywhere)
        found.append(log(1 + (everywhere - having + 0.5) / (having + 0.5)))
    return found


def bm25f(
    const intp[::1] run, const double[:, ::1] own, const double[:, ::1] label, const double[::1] opening,
    const double[::1] rarity, dict neighbours, double label_weight, double saturation,
):
    cdef intp k, p, by, kinds = own.shape[0], count = own.shape[1]
    cdef double weight, value, of_label
    nearby, in_window, in_itself = np.array(own), np.zeros(count), np.zeros(count)
    cdef double[:, ::1] body = nearby
    cdef double[::1] window = in_window, alone = in_itself
    cdef list steps = list(neighbours.items())
    for k in range(kinds):
        for p in range(count):
            value = own[k, p]
            if value:
                alone[p] += rarity[k] * (value / (value + saturation))
                for by, weight in steps:
                    if 0 <= p + by < count and run[p + by] == run[p]:
                        body[k, p + by] += weight * value
    for p in range(count):
        # A name alone speaks for the start of its note, not for every line of it.
        of_label = opening[p]
        for k in range(kinds):
            if body[k, p]:
                of_label = 1
        for k in range(kinds):
            value = body[k, p] + label_weight * label[k, p] * of_label
            if value:
                body[k, p] = value
                window[p] += rarity[k] * (value / (value + saturation))
    return nearby, in_window, in_itself


def shifted(const intp[::1] run, const double[:] values, intp by):
    cdef intp p, count = run.shape[0]
    result = np.zeros(count)
    cdef double[::1] moved = result
    for p in range(max(by, 0), min(count + by, count)):
        if run[p - by] == run[p]:
            moved[p] = values[p - by]
    return result


def flags(const intp[::1] held, tuple wanted):
    cdef intp k, p, bit
    result = np.empty((len(wanted), held.shape[0]))
    cdef double[:, ::1] found = result
    for k, bit in enumerate(wanted):
        for p in range(held.shape[0]):
            found[k, p] = held[p] & bit != 0
    return result


def sharing(const intp[::1] file, const double[:, ::1] own, const double[:, ::1] label, intp but_for):
    cdef intp k, p, crowd, count = file.shape[0]
    cdef double each
    result = np.zeros(count)
    cdef double[::1] shared = result
    for k in range(own.shape[0]):
        crowd = 0
        for p in range(count):
            crowd += (own[k, p] > 0 or label[k, p] > 0) and file[p] != but_for
        each = 1.0 / (<double> max(crowd, 1)) ** 0.5
        for p in range(count):
            if (own[k, p] > 0 or label[k, p] > 0) and file[p] != but_for:
                shared[p] = max(shared[p], 0.5 * ((own[k, p] > 0) + label[k, p]) * each)
    return result


def covering(const intp[:, ::1] t, span, intp first, intp last):
    cdef intp p
    return [
        p for p in range(<intp> span.start, <intp> span.stop) if t[T_START_LINE, p] <= last and t[T_END_LINE, p] >= first
    ]


def shown(const intp[:, ::1] t, list blocks, list paths, passages, kind):
    cdef intp p, start, label
    cdef dict found = {}
    cdef str text
    for p in passages:
        text, start, label = blocks[t[T_BLOCK, p]].text, t[T_TEXT, p], t[T_LABEL_TEXT, p]
        found[p] = tuple.__new__(kind, (
            paths[t[T_BLOCK, p]], t[T_START_LINE, p], t[T_END_LINE, p], t[T_DAY, p], text[start : start + t[T_SIZE, p]],
            text[label : label + t[T_LABEL_SIZE, p]], (t[T_TRAITS, p] >> CLOCK_SHIFT) - 1,
        ))
    return found


def highest(const double[::1] values, intp count):
    cdef intp p, at, kept = 0
    cdef intp[::1] best = np.empty(count + 1, np.intp)
    for p in range(values.shape[0] if count else 0):
        if values[p] > (values[best[count - 1]] if kept == count else -INFINITY):
            at = kept
            while at and values[best[at - 1]] < values[p]:
                best[at] = best[at - 1]
                at -= 1
            best[at], kept = p, min(kept + 1, count)
    return [best[at] for at in range(kept)]


def products(bytes packed not None, const float[::1] vector):
    cdef intp p, k, lane, size = vector.shape[0], count = len(packed) // (size + 4)
    cdef const signed char *numbers
    cdef const float *wanted = &vector[0]
    cdef float scale, total
    cdef float sums[LANES]
    result = np.empty(count)
    cdef double[::1] found = result
    for p in range(count):
        numbers = <const signed char *> <const char *> packed + p * (size + 4)
        # Sums that do not wait for each other let the compiler use vector instructions.
        memset(sums, 0, sizeof(sums))
        for k in range(size // LANES):
            for lane in range(LANES):
                sums[lane] += numbers[k * LANES + lane] * wanted[k * LANES + lane]
        total = 0
        for k in range(size - size % LANES, size):
            total += numbers[k] * wanted[k]
        for lane in range(LANES):
            total += sums[lane]
        memcpy(&scale, numbers + size, 4)
        found[p] = total * scale
    return result
