# cython: language_level=3, wraparound=False
"""A set of runs of term codes, such as titles, that are all looked for in one pass over a text's codes."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    FEWEST_SLOTS = 2048
    USED = 1
    WHOLE = 2


cdef inline uint64_t extended(uint64_t hashed, const char *code) noexcept:
    cdef uint32_t value
    memcpy(&value, code, 4)
    hashed = (hashed + value + 1) * 0x9E3779B97F4A7C15ULL
    return hashed ^ (hashed >> 29)


cdef inline uint64_t *slot_of(uint64_t *slots, size_t size, uint64_t hashed) noexcept:
    """The slot that holds the hash, or the empty one that would."""
    cdef size_t at = (hashed >> 2) & (size - 1)
    while slots[at] and slots[at] >> 2 != hashed >> 2:
        at = (at + 1) & (size - 1)
    return slots + at


cdef class Runs:
    """It holds a hash of every start of every run. The two lowest bits say what the slot stands for."""

    cdef uint64_t *slots
    cdef size_t size, used

    def __cinit__(self, runs=()):
        self.resize(FEWEST_SLOTS)
        for run in runs:
            self.add(run)

    def __dealloc__(self):
        PyMem_Free(self.slots)

    cpdef add(self, bytes run):
        cdef const char *codes = run
        cdef uint64_t hashed = 0
        cdef uint64_t *slot = NULL
        cdef Py_ssize_t n
        for n in range(len(run) // 4):
            if 2 * self.used >= self.size:
                self.resize(2 * self.size)
            hashed = extended(hashed, codes + 4 * n)
            slot = slot_of(self.slots, self.size, hashed)
            if not slot[0]:
                slot[0] = (hashed >> 2 << 2) | USED
                self.used += 1
        if slot:
            slot[0] |= WHOLE

    def find(self, bytes text not None, Py_ssize_t most=0):
        cdef const char *codes = text
        cdef Py_ssize_t start, end, count = len(text) // 4
        cdef uint64_t hashed
        cdef uint64_t *slot
        cdef list found = []
        cdef Py_ssize_t *times = <Py_ssize_t *> PyMem_Calloc(self.size if most else 1, sizeof(Py_ssize_t))
        if not times:
            raise MemoryError
        try:
            for start in reversed(range(count)):
                hashed = 0
                for end in range(start, count):
                    hashed = extended(hashed, codes + 4 * end)
                    slot = slot_of(self.slots, self.size, hashed)
                    if not slot[0]:
                        break
                    if slot[0] & WHOLE:
                        if most:
                            times[slot - self.slots] += 1
                        if not most or times[slot - self.slots] <= most:
                            found.append((start, text[4 * start : 4 * end + 4]))
        finally:
            PyMem_Free(times)
        found.reverse()
        return found

    cdef resize(self, size_t size):
        cdef uint64_t *slots = <uint64_t *> PyMem_Calloc(size, sizeof(uint64_t))
        cdef size_t at
        if not slots:
            raise MemoryError
        for at in range(self.size):
            if self.slots[at]:
                slot_of(slots, size, self.slots[at])[0] = self.slots[at]
        PyMem_Free(self.slots)
        self.slots, self.size = slots, size
