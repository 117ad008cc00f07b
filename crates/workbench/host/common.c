#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELPER static inline __attribute__((unused))

enum { MOST_SHOWN = MOST_SHOWN_VALUE, FIRST_SHOWN = FIRST_SHOWN_VALUE, LAST_SHOWN = LAST_SHOWN_VALUE };
enum Kind { SIGNED, UNSIGNED, REAL };

/* One number within an element. */
struct Number {
    size_t offset;
    enum Kind kind;
    size_t size;
    double tolerance;
};

/* The host's copy of a buffer or an image. */
struct Array {
    const char *name;
    unsigned char *bytes;
    size_t size, element_size;
    const struct Number *numbers;
    size_t number_count;
    /* For each of an image's dimensions. */
    size_t pixels[3];
};

HELPER void require(int holds, const char *doing, const char *subject) {
    if (holds) return;
    fprintf(stderr, "cannot %s %s\n", doing, subject);
    exit(2);
}

HELPER struct Array new_array(const char *name, size_t size, size_t element, const struct Number *numbers, size_t count) {
    struct Array array = {name, (unsigned char *)calloc(size, 1), size, element, numbers, count, {0, 0, 0}};
    require(array.bytes != NULL, "allocate", name);
    return array;
}

HELPER const unsigned char *load(const char *path, size_t size) {
    static unsigned char *bytes;
    FILE *file = fopen(path, "rb");
    bytes = (unsigned char *)realloc(bytes, size);
    require(bytes && file && fread(bytes, 1, size, file) == size, "read", path);
    fclose(file);
    return bytes;
}

HELPER size_t number_total(const struct Array *array) { return array->size / array->element_size * array->number_count; }

HELPER size_t offset_of(const struct Array *array, size_t index) {
    return index / array->number_count * array->element_size + array->numbers[index % array->number_count].offset;
}

HELPER void repeat(struct Array *array, const unsigned char *element) {
    for (size_t index = 0; index < array->size; index++) array->bytes[index] = element[index % array->element_size];
}

HELPER void count_up(struct Array *array) {
    for (uint64_t index = 0; index < number_total(array); index++) {
        struct Number number = array->numbers[index % array->number_count];
        float narrow = (float)index;
        double wide = (double)index;
        const void *value = number.kind != REAL ? (void *)&index : number.size == 4 ? (void *)&narrow : (void *)&wide;
        memcpy(array->bytes + offset_of(array, index), value, number.size);
    }
}

/* A long double holds any of them exactly. */
HELPER long double value_of(const struct Array *array, const unsigned char *bytes, size_t index) {
    struct Number number = array->numbers[index % array->number_count];
    union { uint64_t bits; float narrow; double wide; } value = {0};
    memcpy(&value, bytes + offset_of(array, index), number.size);
    int unused = 64 - 8 * (int)number.size;
    if (number.kind == UNSIGNED) return value.bits;
    if (number.kind == SIGNED) return (int64_t)(value.bits << unused) >> unused;
    if (number.size != 2) return number.size == 4 ? value.narrow : value.wide;
    int is_finite = (value.bits & 0x7c00) != 0x7c00;
    value.bits = (value.bits & 0x8000) << 16 | (value.bits & 0x7fff) << 13 | (is_finite ? 0 : 0x7f800000);
    return value.narrow * 5192296858534827628530496329220096.0L; /* 2 to the 112th moves a half's exponent. */
}

HELPER void print_number(const struct Array *array, size_t index) {
    long double value = value_of(array, array->bytes, index);
    if (value != value) printf("nan");
    else printf(array->numbers[index % array->number_count].kind == REAL ? "%Lg" : "%.0Lf", value);
}

HELPER void show(const struct Array *array) {
    size_t count = array->size / array->element_size, each = array->number_count;
    printf("%s = [", array->name);
    for (size_t element = 0; element < count; element++) {
        if (count > MOST_SHOWN && element == FIRST_SHOWN) printf(", ..."), element = count - LAST_SHOWN;
        printf("%s%s", element ? ", " : "", each > 1 ? "(" : "");
        for (size_t index = 0; index < each; index++) printf("%s", index ? ", " : ""), print_number(array, element * each + index);
        printf("%s", each > 1 ? ")" : "");
    }
    if (count > MOST_SHOWN) printf("] (%zu elements)\n", count);
    else printf("]\n");
}

HELPER void dump_as(const struct Array *array, int is_hexadecimal) {
    printf("\nArgument '%s': %zu bytes\n", array->name, array->size);
    for (size_t index = 0; index < number_total(array); index++) {
        printf("  %s[%zu] = %s", array->name, index, is_hexadecimal ? "0x" : "");
        for (size_t byte = array->element_size; is_hexadecimal && byte--;) printf("%02X", array->bytes[offset_of(array, index) + byte]);
        if (!is_hexadecimal) print_number(array, index);
        printf("\n");
    }
    printf("\n");
}

HELPER void dump(const struct Array *array) { dump_as(array, 0); }
HELPER void dump_in_hexadecimal(const struct Array *array) { dump_as(array, 1); }

/* Gives 1 if it differs from what was expected. */
HELPER int check(const struct Array *array, const unsigned char *expected) {
    for (size_t index = 0; index < number_total(array); index++) {
        long double got = value_of(array, array->bytes, index), wanted = value_of(array, expected, index);
        long double size = wanted < 0 ? -wanted : wanted;
        long double room = array->numbers[index % array->number_count].tolerance * (size > 1 ? size : 1);
        if (got == wanted || (got != got && wanted != wanted)) continue;
        if (size - size == 0 && got - wanted <= room && wanted - got <= room) continue;
        fprintf(stderr, "%s[%zu] is %Lg, and not %Lg\n", array->name, index / array->number_count, got, wanted);
        return 1;
    }
    return 0;
}
