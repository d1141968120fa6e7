/* Takes the stamps of many files without the interpreter, so that several threads can do it at once. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

/* Four numbers of up to 16 digits, each with a space or a line feed after it. */
enum { LONGEST_LINE = 4 * 17 };

static int64_t nanoseconds(struct timespec time) { return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec); }

static char *put_hex(char *out, uint64_t number, char after) {
    int digits = 1;
    while (digits < 16 && number >> 4 * digits) digits++;
    while (digits--) *out++ = "0123456789abcdef"[number >> 4 * digits & 15];
    *out++ = after;
    return out;
}

static char *put_stamp(char *out, const char *path, int64_t settled_before) {
    struct stat info;
    if (stat(path, &info) || nanoseconds(info.st_mtim) >= settled_before || nanoseconds(info.st_ctim) >= settled_before) {
        *out++ = '\n';
        return out;
    }
    out = put_hex(out, info.st_size, ' ');
    out = put_hex(out, info.st_ino, ' ');
    out = put_hex(out, nanoseconds(info.st_mtim), ' ');
    return put_hex(out, nanoseconds(info.st_ctim), '\n');
}

static PyObject *stamps(PyObject *module, PyObject *args) {
    const char *paths;
    Py_ssize_t length;
    long long settled_before;
    if (!PyArg_ParseTuple(args, "y#L", &paths, &length, &settled_before)) return NULL;
    if (length && paths[length - 1]) {
        PyErr_SetString(PyExc_ValueError, "each path must end in a zero byte");
        return NULL;
    }
    size_t count = 0;
    for (Py_ssize_t at = 0; at < length; at++) count += !paths[at];
    char *lines = malloc(count * LONGEST_LINE + 1), *end = lines;
    if (!lines) return PyErr_NoMemory();
    Py_BEGIN_ALLOW_THREADS
    for (const char *path = paths; path < paths + length; path += strlen(path) + 1) end = put_stamp(end, path, settled_before);
    Py_END_ALLOW_THREADS
    PyObject *result = PyBytes_FromStringAndSize(lines, end - lines);
    free(lines);
    return result;
}

static PyMethodDef methods[] = {{"stamps", stamps, METH_VARARGS, "See _stamps.pyi."}, {NULL, NULL, 0, NULL}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_stamps", NULL, 0, methods};

PyMODINIT_FUNC PyInit__stamps(void) { return PyModuleDef_Init(&definition); }
