# cython: language_level=3, wraparound=False, boundscheck=False
"""The loops of indexing that visit every character of a text."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

cdef enum:
    SLOTS = 1 << 18
    MOST_CHUNKS = SLOTS >> 1
    MOST_BYTES = 4 << 20
    LONGEST_CHUNK = 48
    LONGEST_RESULT = 255
    MOST_PROBES = 64


cdef class _Buffer:
    cdef char *data
    cdef size_t used, size

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef inline int add(self, const char *more, size_t length) except -1:
        cdef char *larger
        if self.used + length >= self.size:
            larger = <char *> PyMem_Realloc(self.data, 2 * (self.used + length) + 256)
            if not larger:
                raise MemoryError
            self.data, self.size = larger, 2 * (self.used + length) + 256
        memcpy(self.data + self.used, more, length)
        self.used += length
        return 0


cdef inline bint is_space(uint8_t byte) noexcept:
    return byte <= 32 and (byte >= 28 or 9 <= byte <= 13)


cdef class Chunks:
    """Maps each chunk of a text, which is what stands between ASCII spaces, and remembers the short ones.

    A record is three lengths of a byte each, then the chunk, its text and its bytes. A slot holds its place plus one.
    """

    cdef object convert
    cdef uint32_t *slots
    cdef _Buffer records
    cdef size_t count

    def __cinit__(self, convert):
        self.convert, self.records = convert, _Buffer()
        self.slots = <uint32_t *> PyMem_Calloc(SLOTS, sizeof(uint32_t))
        if not self.slots:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.slots)

    def map(self, str text not None):
        cdef bytes encoded = text.encode("utf-8", "surrogatepass"), made_text, made_bytes
        cdef const char *data = encoded
        cdef const char *result
        cdef const uint8_t *record
        cdef size_t at = 0, start, end = len(encoded)
        cdef uint32_t hashed
        cdef uint32_t *slot
        cdef _Buffer texts = _Buffer(), codes = _Buffer()
        while at < end:
            start, hashed = at, 2166136261U
            while at < end and not is_space(data[at]):
                hashed = (hashed ^ <uint8_t> data[at]) * 16777619U
                at += 1
            if at > start:
                slot = self.slot_of(data + start, at - start, hashed)
                if slot and slot[0]:
                    record = <uint8_t *> self.records.data + slot[0] - 1
                    result = <char *> record + 3 + record[0]
                    texts.add(result, record[1])
                    codes.add(result + record[1], record[2])
                else:
                    # This call, or another thread during it, may change the table: no pointer into it is used again.
                    converted, made_bytes = self.convert(data[start:at].decode("utf-8", "surrogatepass"))
                    made_text = converted.encode()
                    texts.add(made_text, len(made_text))
                    codes.add(made_bytes, len(made_bytes))
                    self.remember(data + start, at - start, hashed, made_text, made_bytes)
                texts.add(b" ", 1)
            at += 1
        return (texts.data[: texts.used - 1].decode(), codes.data[: codes.used]) if texts.used else ("", b"")

    cdef uint32_t *slot_of(self, const char *chunk, size_t length, uint32_t hashed) noexcept:
        """The slot that holds the chunk, or the empty one that would. NULL if it is not to be remembered."""
        cdef uint32_t *slot
        cdef const char *record
        cdef uint32_t probe
        if length > LONGEST_CHUNK:
            return NULL
        for probe in range(MOST_PROBES):
            slot = self.slots + (((hashed ^ (hashed >> 15)) + probe) & (SLOTS - 1))
            if not slot[0]:
                return slot
            record = self.records.data + slot[0] - 1
            if <uint8_t> record[0] == length and not memcmp(record + 3, chunk, length):
                return slot
        return NULL

    cdef int remember(self, const char *chunk, size_t length, uint32_t hashed, bytes text, bytes codes) except -1:
        cdef uint8_t[3] lengths = [length, len(text), len(codes)]
        cdef size_t place
        cdef uint32_t *slot
        if self.count >= MOST_CHUNKS or self.records.used >= MOST_BYTES:
            memset(self.slots, 0, SLOTS * sizeof(uint32_t))
            self.count = self.records.used = 0
        place, slot = self.records.used, self.slot_of(chunk, length, hashed)
        if slot and not slot[0] and len(text) <= LONGEST_RESULT and len(codes) <= LONGEST_RESULT:
            self.records.add(<char *> lengths, 3)
            self.records.add(chunk, length)
            self.records.add(text, len(text))
            self.records.add(codes, len(codes))
            slot[0] = place + 1
            self.count += 1
        return 0


cdef inline bint is_small(Py_UCS4 letter) noexcept:
    return "a" <= letter <= "z"


cdef inline bint is_capital(Py_UCS4 letter) noexcept:
    return "A" <= letter <= "Z"


def count_names(str text not None):
    cdef Py_ssize_t at, count = 0
    for at in range(1, len(text) - 2):
        if text[at] == " " and (is_capital(text[at + 1]) or text[at + 1] == '"'):
            if is_small(text[at - 1]) or text[at - 1] == ",":
                count += is_small(text[at + 2]) or is_capital(text[at + 2])
    return count


def may_hide_terms(str text not None):
    cdef Py_UCS4 letter, before = 0
    cdef Py_ssize_t capitals = 0, since_digit = 4
    for letter in text:
        if is_capital(letter):
            if is_small(before) or not since_digit:
                return True
            capitals += 1
        elif capitals >= 3 and is_small(letter):
            return True
        else:
            capitals = 0
        if "0" <= letter <= "9":
            if 1 <= since_digit <= 3:
                return True
            since_digit = 0
        elif letter >= "\u0591" and (letter <= "\u093c" or letter.isdecimal()):
            return True
        else:
            since_digit += 1
        before = letter
    return False
