/* A host that knows nothing of Lamina. Usage: c_host PLUG_IN */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

enum { side = 64, count = 16 };

int main(int argc, char** argv) {
  static int16_t slices[count][side * side];
  const int16_t* pointers[count];
  for (int z = 0; z < count; ++z) {
    for (int i = 0; i < side * side; ++i) slices[z][i] = -1000;
    pointers[z] = slices[z];
  }

  void* plug_in = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (plug_in == NULL) {
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "Usage: c_host PLUG_IN");
    return 1;
  }
  int (*start)(const int16_t* const*, int, int) = NULL;
  int (*draw)(int) = NULL;
  void (*end)(void) = NULL;
  *(void**)&start = dlsym(plug_in, "plug_in_start");
  *(void**)&draw = dlsym(plug_in, "plug_in_draw");
  *(void**)&end = dlsym(plug_in, "plug_in_end");

  if (start(pointers, side, count) != 0) return 1;
  printf("air: alpha %d\n", draw(0));
  for (int i = 0; i < side * side; ++i) slices[5][i] = 1000;
  printf("2 mm of bone: alpha %d\n", draw(5));
  end();
  return dlclose(plug_in);
}
