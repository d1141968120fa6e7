/* Undoes PNG's row filters and counts the values, on rows that are inflated already.
 *
 * A row is never written out. It is kept as runs of equal pixels, because wherever the filtered
 * bytes repeat and the row above is flat, every filter gives the same pixel again as soon as it
 * has given it twice. So the work is one pass over the bytes, and a few steps for each run.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

typedef struct { uint32_t value, end; } Run;
typedef struct { uint32_t value; int64_t count, first; } Slot;

typedef struct {
    size_t width, units; /* A unit is a pixel, or a byte where pixels are smaller than that. */
    int unit_bytes, depth;
    int64_t row, repeats; /* The row that `above` holds, and how many rows from there on are like it. */
    Run *above, *current;
    Slot *slots;
    size_t capacity, used, limit;
} State;

/* Returns 0 past the limit of values. */
INLINE int add(State *s, uint32_t value, int64_t count, int64_t first, const int size) {
    size_t at = size == 1 ? value : (value * 2654435761u) >> 12 & (s->capacity - 1);
    while (size > 1 && s->slots[at].count && s->slots[at].value != value) at = (at + 1) & (s->capacity - 1);
    Slot *slot = &s->slots[at];
    if (!slot->count) {
        if (++s->used > s->limit) return 0;
        slot->value = value;
        slot->first = first;
    }
    slot->count += count;
    return 1;
}

/* Counts a run of bytes that each hold several pixels. */
static int add_packed_run(State *s, uint32_t value, size_t start, size_t end) {
    size_t per_byte = 8 / s->depth;
    for (size_t i = 0; i < per_byte; i++) {
        /* The last byte of a row may end in padding. */
        int64_t count = end - start - ((end - 1) * per_byte + i >= s->width);
        uint32_t pixel = value >> (8 - s->depth * (i + 1)) & ((1u << s->depth) - 1);
        if (count && !add(s, pixel, count * s->repeats, s->row * s->width + start * per_byte + i, 1)) return 0;
    }
    return 1;
}

/* Counts the row that `above` holds, as often as it has occurred. */
INLINE int count_above(State *s, const int size) {
    const int64_t repeats = s->repeats, row_start = s->row * s->width;
    const size_t units = s->units;
    const int is_packed = s->depth < 8;
    size_t start = 0;
    for (const Run *run = s->above; repeats && start < units; start = run++->end) {
        if (is_packed ? !add_packed_run(s, run->value, start, run->end)
                      : !add(s, run->value, (run->end - start) * repeats, row_start + start, size))
            return 0;
    }
    s->row += repeats;
    s->repeats = 0;
    return 1;
}

INLINE int predict(int filter, int left, int up, int corner) {
    switch (filter) {
    case 0: return 0;
    case 1: return left;
    case 2: return up;
    case 3: return (left + up) >> 1;
    }
    if (up == corner) return left;
    if (left == corner) return up;
    int to_left = abs(up - corner), to_up = abs(left - corner), to_corner = abs(left + up - 2 * corner);
    int other = to_up <= to_corner ? up : corner;
    return (to_left <= to_up) & (to_left <= to_corner) ? left : other;
}

INLINE uint32_t decode(const uint8_t *bytes, int size, int filter, uint32_t left, uint32_t up, uint32_t corner) {
    uint32_t pixel = 0;
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
        int guess = predict(filter, left >> shift & 255, up >> shift & 255, corner >> shift & 255);
        pixel |= (uint32_t)(uint8_t)(*bytes++ + guess) << shift;
    }
    return pixel;
}

/* Eight bytes, with the first in the lowest bits. Compilers make one load of this. */
INLINE uint64_t word_at(const uint8_t *p) {
    return (uint64_t)p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 | (uint64_t)p[3] << 24 |
           (uint64_t)p[4] << 32 | (uint64_t)p[5] << 40 | (uint64_t)p[6] << 48 | (uint64_t)p[7] << 56;
}

/* The position of the first byte of a word that is not 0. There must be one. */
INLINE size_t first_byte(uint64_t word) {
#if defined(__GNUC__)
    return (size_t)__builtin_ctzll(word) / 8;
#else
    size_t at = 0;
    for (; !(word & 255); word >>= 8) at++;
    return at;
#endif
}

/* The first unit after `unit` whose filtered bytes differ from that one's. */
INLINE size_t repeat_end(const uint8_t *row, size_t unit, size_t units, const int size) {
    const uint8_t *p = row + unit * size, *last = row + (units - 1) * size;
#define DIFFERENCE(at) (word_at(p + (at)) ^ word_at(p + (at) + size))
    while (last - p >= 8) {
        uint64_t difference = DIFFERENCE(0);
        if (difference) return (size_t)(p + first_byte(difference) - row) / size + 1;
        p += 8;
        while (last - p >= 32 && !(DIFFERENCE(0) | DIFFERENCE(8) | DIFFERENCE(16) | DIFFERENCE(24))) p += 32;
    }
    while (p < last && p[0] == p[size]) p++;
    return (size_t)(p - row) / size + 1;
}

/* Turns a filtered row into the runs of `current`. */
INLINE void find_runs(State *s, const uint8_t *row, size_t repeats_until, const int size, const int filter) {
    const size_t units = s->units;
    const Run *above = s->above;
    Run *runs = s->current;
    uint32_t left = 0, corner = 0;
    size_t x = 0;
    while (x < units) {
        if (x >= repeats_until) repeats_until = repeat_end(row, x, units, size);
        size_t end = repeats_until;
        uint32_t up = 0;
        if (filter >= 2) {
            above += above->end <= x;
            up = above->value;
            if (above->end < end) end = above->end;
        }
        uint32_t pixel = decode(row + x * size, size, filter, left, up, corner);
        *runs = (Run){left, (uint32_t)x};
        runs += (x > 0) & (pixel != left);
        /* The next pixel has the same bytes, and the same value to its upper left as above it. */
        int settled = filter == 0 || filter == 2 || decode(row + x * size, size, filter, pixel, up, up) == pixel;
        x = settled ? end : x + 1;
        left = pixel;
        corner = up;
    }
    *runs = (Run){left, (uint32_t)units};
}

/* Takes in one filtered row. Afterwards, `above` holds it. */
INLINE int read_row(State *s, const uint8_t *row, const int size) {
    const int filter = *row++;
    const size_t repeats_until = repeat_end(row, 0, s->units, size);
    const int is_blank = repeats_until == s->units && !decode(row, size, 0, 0, 0, 0);
    if (!(is_blank && (filter == 2 || filter == 4))) {
        /* The constants let the compiler write a loop for each filter. */
        switch (filter) {
        case 0: find_runs(s, row, repeats_until, size, 0); break;
        case 1: find_runs(s, row, repeats_until, size, 1); break;
        case 2: find_runs(s, row, repeats_until, size, 2); break;
        case 3: find_runs(s, row, repeats_until, size, 3); break;
        case 4: find_runs(s, row, repeats_until, size, 4); break;
        default: return 0;
        }
        if (!count_above(s, size)) return 0;
        Run *spare = s->above;
        s->above = s->current;
        s->current = spare;
    }
    s->repeats++;
    return 1;
}

static int read_row_of_bytes(State *s, const uint8_t *row) { return read_row(s, row, 1); }

static int read_row_of_pixels(State *s, const uint8_t *row) {
    return s->unit_bytes == 3 ? read_row(s, row, 3) : read_row(s, row, s->unit_bytes);
}

static int count_rows(State *s, const uint8_t *rows, size_t length) {
    size_t stride = 1 + s->units * s->unit_bytes;
    if (length % stride) return 0;
    for (size_t at = 0; at < length; at += stride) {
        if (!(s->unit_bytes == 1 ? read_row_of_bytes(s, rows + at) : read_row_of_pixels(s, rows + at))) return 0;
    }
    return 1;
}

static int by_value(const void *a, const void *b) {
    uint32_t first = ((const Slot *)a)->value, second = ((const Slot *)b)->value;
    return (first > second) - (first < second);
}

static void store(char *table, Py_ssize_t index, int size, int64_t number) {
    uint16_t small = (uint16_t)number;
    uint32_t middle = (uint32_t)number;
    memcpy(table + index * size, size == 2 ? (void *)&small : size == 4 ? (void *)&middle : (void *)&number, size);
}

/* Returns the values, and a table of their counts followed by their first places. */
static PyObject *tally(State *s) {
    if (!count_above(s, s->unit_bytes)) return Py_BuildValue("");
    Py_ssize_t n = 0;
    int64_t largest = 0;
    for (size_t i = 0; i < s->capacity; i++) {
        Slot slot = s->slots[i];
        if (!slot.count) continue;
        s->slots[n++] = slot;
        largest = Py_MAX(largest, Py_MAX(slot.count, slot.first));
    }
    qsort(s->slots, n, sizeof(Slot), by_value);
    int size = largest <= UINT16_MAX ? 2 : largest <= UINT32_MAX ? 4 : 8;
    PyObject *values = PyTuple_New(n), *table = PyBytes_FromStringAndSize(NULL, 2 * n * size), *result = NULL;
    int ok = values && table;
    for (Py_ssize_t i = 0; ok && i < n; i++) {
        PyObject *value = PyLong_FromUnsignedLong(s->slots[i].value);
        ok = value && PyTuple_SetItem(values, i, value) == 0;
        store(PyBytes_AsString(table), i, size, s->slots[i].count);
        store(PyBytes_AsString(table), n + i, size, s->slots[i].first);
    }
    if (ok) result = PyTuple_Pack(2, values, table);
    Py_XDECREF(values);
    Py_XDECREF(table);
    return result;
}

static PyObject *count_strips(State *s, PyObject *strips) {
    PyObject *strip;
    int ok = 1;
    while (ok && (strip = PyIter_Next(strips))) {
        const char *rows = PyBytes_AsString(strip);
        if ((ok = rows != NULL)) {
            size_t length = PyBytes_Size(strip);
            Py_BEGIN_ALLOW_THREADS
            ok = count_rows(s, (const uint8_t *)rows, length);
            Py_END_ALLOW_THREADS
        }
        Py_DECREF(strip);
    }
    if (PyErr_Occurred()) return NULL;
    return ok ? tally(s) : Py_BuildValue("");
}

/* Sets up a state for rows of this form. Returns 0, with an exception set, if it cannot. */
static int prepare(State *s, int width, int bits, int limit) {
    int known_bits = bits == 1 || bits == 2 || bits == 4 || (bits > 0 && bits <= 32 && bits % 8 == 0);
    if (width < 1 || width > 1 << 24 || !known_bits || limit < 1 || limit > 1 << 16) {
        PyErr_SetString(PyExc_ValueError, "unsupported width, pixel size or limit");
        return 0;
    }
    *s = (State){.width = width, .unit_bytes = (bits + 7) / 8, .depth = bits, .capacity = 256, .limit = limit};
    s->units = bits < 8 ? (s->width * bits + 7) / 8 : s->width;
    while (bits > 8 && s->capacity < 2 * s->limit) s->capacity *= 2;
    s->above = malloc(s->units * sizeof(Run));
    s->current = malloc(s->units * sizeof(Run));
    s->slots = calloc(s->capacity, sizeof(Slot));
    if (!s->above || !s->current || !s->slots) {
        PyErr_NoMemory();
        return 0;
    }
    s->above[0] = (Run){0, (uint32_t)s->units};
    return 1;
}

static void release(State *s) {
    free(s->above);
    free(s->current);
    free(s->slots);
}

static PyObject *count(PyObject *module, PyObject *args) {
    PyObject *iterable, *strips, *result = NULL;
    int width, bits, limit;
    State s = {0};
    if (!PyArg_ParseTuple(args, "Oiii", &iterable, &width, &bits, &limit)) return NULL;
    if (prepare(&s, width, bits, limit) && (strips = PyObject_GetIter(iterable))) {
        result = count_strips(&s, strips);
        Py_DECREF(strips);
    }
    release(&s);
    return result;
}

/* Counts the rows of two masks of one byte for each pixel, and in `pairs` the two bytes at each place. */
static int count_row_pairs(State *old, State *new, State *pairs, const uint8_t *was, const uint8_t *is, size_t length) {
    size_t stride = 1 + pairs->width;
    if (length % stride) return 0;
    for (size_t at = 0; at < length; at += stride, pairs->row++) {
        if (!read_row_of_bytes(old, was + at) || !read_row_of_bytes(new, is + at)) return 0;
        const Run *first = old->above, *second = new->above;
        for (size_t start = 0, end; start < pairs->width; start = end) {
            end = first->end < second->end ? first->end : second->end;
            if (!add(pairs, first->value << 8 | second->value, end - start, pairs->row * pairs->width + start, 2)) return 0;
            first += first->end == end;
            second += second->end == end;
        }
    }
    return 1;
}

static PyObject *count_strip_pairs(State *old, State *new, State *pairs, PyObject *strips) {
    PyObject *both, *was, *is;
    int ok = 1;
    while (ok && (both = PyIter_Next(strips))) {
        ok = PyTuple_Check(both) && PyArg_ParseTuple(both, "SS", &was, &is) && PyBytes_Size(was) == PyBytes_Size(is);
        if (ok) {
            const char *old_rows = PyBytes_AsString(was), *new_rows = PyBytes_AsString(is);
            size_t length = PyBytes_Size(was);
            Py_BEGIN_ALLOW_THREADS
            ok = count_row_pairs(old, new, pairs, (const uint8_t *)old_rows, (const uint8_t *)new_rows, length);
            Py_END_ALLOW_THREADS
        }
        Py_DECREF(both);
    }
    if (PyErr_Occurred()) return NULL;
    return ok ? tally(pairs) : Py_BuildValue("");
}

static PyObject *count_pairs(PyObject *module, PyObject *args) {
    PyObject *iterable, *strips, *result = NULL;
    int width, limit;
    State old = {0}, new = {0}, pairs = {0};
    if (!PyArg_ParseTuple(args, "Oii", &iterable, &width, &limit)) return NULL;
    int ready = prepare(&old, width, 8, 256) && prepare(&new, width, 8, 256) && prepare(&pairs, width, 16, limit);
    if (ready && (strips = PyObject_GetIter(iterable))) {
        result = count_strip_pairs(&old, &new, &pairs, strips);
        Py_DECREF(strips);
    }
    release(&old);
    release(&new);
    release(&pairs);
    return result;
}

static PyMethodDef methods[] = {
    {"count", count, METH_VARARGS, "See _unfilter.pyi."},
    {"count_pairs", count_pairs, METH_VARARGS, "See _unfilter.pyi."},
    {NULL, NULL, 0, NULL},
};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_unfilter", NULL, 0, methods};

PyMODINIT_FUNC PyInit__unfilter(void) { return PyModuleDef_Init(&definition); }
