/* Puts a struct right before a page that cannot be read or written. A library that takes the struct to be larger than
 * the program's header says then crashes. */
#ifndef LAMINA_TESTS_GUARD_PAGE_H
#define LAMINA_TESTS_GUARD_PAGE_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The copy is never freed. */
static inline void* guarded_copy(const void* data, size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bytes > page || pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
  return memcpy(pages + page - bytes, data, bytes);
}

/* A pointer to a guarded struct that has its `struct_size`, and these fields or none. */
#define GUARDED(type, ...) ((type*)guarded_copy(&(type){.struct_size = sizeof(type), __VA_ARGS__}, sizeof(type)))
#define GUARDED_EMPTY(type) ((type*)guarded_copy(&(type){.struct_size = sizeof(type)}, sizeof(type)))

#endif
