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

typedef struct { uint32_t value, end; } Run;
typedef struct { uint32_t value; int64_t count, first; } Slot;

typedef struct {
    size_t width, units; /* A unit is a pixel, or a byte where pixels are smaller than that. */
    int unit_bytes, depth;
    int64_t row;
    Run *above, *current;
    Slot *slots;
    size_t capacity, used, limit;
} State;

static int add(State *s, uint32_t value, int64_t count, int64_t first) {
    size_t at = s->unit_bytes == 1 ? value : (value * 2654435761u) >> 12;
    Slot *slot;
    while ((slot = &s->slots[at++ & (s->capacity - 1)])->count && slot->value != value) {}
    if (!slot->count) {
        if (++s->used > s->limit) return 0;
        slot->value = value;
        slot->first = first;
    }
    slot->count += count;
    return 1;
}

static int add_run(State *s, uint32_t value, size_t start, size_t end) {
    int64_t row_start = s->row * (int64_t)s->width;
    if (s->depth >= 8) return add(s, value, end - start, row_start + start);
    size_t per_byte = 8 / s->depth;
    for (size_t i = 0; i < per_byte; i++) {
        /* The last byte of a row may end in padding. */
        size_t count = end - start - ((end - 1) * per_byte + i >= s->width);
        uint32_t pixel = value >> (8 - s->depth * (i + 1)) & ((1u << s->depth) - 1);
        if (count && !add(s, pixel, count, row_start + start * per_byte + i)) return 0;
    }
    return 1;
}

static inline int predict(int filter, int left, int up, int corner) {
    switch (filter) {
    case 0: return 0;
    case 1: return left;
    case 2: return up;
    case 3: return (left + up) >> 1;
    }
    int to_left = abs(up - corner), to_up = abs(left - corner), to_corner = abs(left + up - 2 * corner);
    return to_left <= to_up && to_left <= to_corner ? left : to_up <= to_corner ? up : corner;
}

static inline uint32_t decode(const uint8_t *bytes, int size, int filter, uint32_t left, uint32_t up, uint32_t corner) {
    uint32_t pixel = 0;
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
        int guess = predict(filter, left >> shift & 255, up >> shift & 255, corner >> shift & 255);
        pixel |= (uint32_t)(uint8_t)(*bytes++ + guess) << shift;
    }
    return pixel;
}

static inline uint64_t word_at(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    return word;
}

/* The first unit after `unit` whose filtered bytes differ from that one's. */
static inline size_t repeat_end(const uint8_t *row, size_t unit, size_t units, int size) {
    const uint8_t *p = row + unit * size, *last = row + (units - 1) * size;
    if (p == last || p[0] != p[size]) return unit + 1;
#define DIFFERENCE(at) (word_at(p + (at)) ^ word_at(p + (at) + size))
    while (last - p >= 32 && !(DIFFERENCE(0) | DIFFERENCE(8) | DIFFERENCE(16) | DIFFERENCE(24))) p += 32;
    while (last - p >= 8 && !DIFFERENCE(0)) p += 8;
    while (p < last && p[0] == p[size]) p++;
    return (size_t)(p - row) / size + 1;
}

static inline int count_row(State *s, const uint8_t *row, const int size) {
    const int filter = *row++;
    const size_t units = s->units;
    const Run *above = s->above;
    Run *runs = s->current;
    uint32_t left = 0, corner = 0;
    size_t x = 0, start = 0, repeats_until = 0;
    if (filter > 4) return 0;
    while (x < units) {
        if (x >= repeats_until) repeats_until = repeat_end(row, x, units, size);
        while (above->end <= x) above++;
        uint32_t pixel = decode(row + x * size, size, filter, left, above->value, corner);
        if (x && pixel != left) {
            *runs++ = (Run){left, (uint32_t)x};
            if (!add_run(s, left, start, x)) return 0;
            start = x;
        }
        int settled = filter == 0 || filter == 2 || (pixel == left && corner == above->value);
        x = !settled ? x + 1 : repeats_until < above->end ? repeats_until : above->end;
        left = pixel;
        corner = above->value;
    }
    *runs = (Run){left, (uint32_t)units};
    runs = s->above, s->above = s->current, s->current = runs;
    return add_run(s, left, start, units);
}

static int count_rows(State *s, const uint8_t *rows, size_t length) {
    size_t stride = 1 + s->units * s->unit_bytes;
    if (length % stride) return 0;
    for (size_t at = 0; at < length; at += stride, s->row++) {
        /* The constant lets the compiler specialize the common case. */
        if (!(s->unit_bytes == 1 ? count_row(s, rows + at, 1) : count_row(s, rows + at, s->unit_bytes))) return 0;
    }
    return 1;
}

static int by_value(const void *a, const void *b) {
    uint32_t first = ((const Slot *)a)->value, second = ((const Slot *)b)->value;
    return (first > second) - (first < second);
}

static PyObject *tally(State *s) {
    Py_ssize_t n = 0;
    for (size_t i = 0; i < s->capacity; i++) {
        if (s->slots[i].count) s->slots[n++] = s->slots[i];
    }
    qsort(s->slots, n, sizeof(Slot), by_value);
    PyObject *values = PyTuple_New(n), *result = NULL;
    PyObject *counts = PyBytes_FromStringAndSize(NULL, 8 * n), *firsts = PyBytes_FromStringAndSize(NULL, 8 * n);
    int ok = values && counts && firsts;
    for (Py_ssize_t i = 0; ok && i < n; i++) {
        PyObject *value = PyLong_FromUnsignedLong(s->slots[i].value);
        ok = value && PyTuple_SetItem(values, i, value) == 0;
        memcpy(PyBytes_AsString(counts) + 8 * i, &s->slots[i].count, 8);
        memcpy(PyBytes_AsString(firsts) + 8 * i, &s->slots[i].first, 8);
    }
    if (ok) result = PyTuple_Pack(3, values, counts, firsts);
    Py_XDECREF(values);
    Py_XDECREF(counts);
    Py_XDECREF(firsts);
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
        if (!count_row(old, was + at, 1) || !count_row(new, is + at, 1)) return 0;
        const Run *first = old->above, *second = new->above;
        for (size_t start = 0, end; start < pairs->width; start = end) {
            end = first->end < second->end ? first->end : second->end;
            if (!add_run(pairs, first->value << 8 | second->value, start, end)) return 0;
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
