/* DICOM attributes, which may identify the patient. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_ATTRIBUTES_H
#define LAMINA_ATTRIBUTES_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_files.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_attribute {
  size_t struct_size;
  /* The group in the high 16 bits, and the element in the low. */
  uint32_t tag;
  /* How many sequences enclose it. A sequence's items, and their attributes, follow it in the list. */
  int32_t depth;
  /* Such as "Slice Thickness"; empty for a private or unknown tag. */
  const char* name;
  const char* vr;
  /* One line. A long value is cut short, and a binary value is given only by its length. */
  const char* value;
} lamina_attribute;

/* The attributes of the image that holds a slice, in the file's order; none for other formats than DICOM. */
typedef struct lamina_attributes lamina_attributes;
lamina_status lamina_catalog_read_attributes(const lamina_catalog* catalog, int32_t series, int32_t frame,
                                             int32_t slice, lamina_attributes** attributes);
lamina_status lamina_attributes_get_count(const lamina_attributes* attributes, int32_t* attribute_count);
lamina_status lamina_attributes_get(const lamina_attributes* attributes, int32_t index, lamina_attribute* attribute);
void lamina_attributes_release(lamina_attributes* attributes);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
