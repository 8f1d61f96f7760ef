// The C API for DICOM attributes.
#include "lamina/attributes.hpp"

#include <vector>

#include "files.hpp"

struct lamina_attributes {  // NOLINT(readability-identifier-naming): lamina.h names it.
  std::vector<lamina::Attribute> attributes;
};

lamina_status lamina_catalog_read_attributes(const lamina_catalog* catalog, int32_t series, int32_t frame,
                                             int32_t slice, lamina_attributes** attributes) {
  return c::create(attributes,
                   [&] { return lamina::read_attributes(LAMINA_REQUIRED(catalog)->catalog, series, frame, slice); });
}

lamina_status lamina_attributes_get_count(const lamina_attributes* attributes, int32_t* attribute_count) {
  return c::guarded([&] {
    *LAMINA_REQUIRED(attribute_count) = static_cast<int32_t>(LAMINA_REQUIRED(attributes)->attributes.size());
  });
}

lamina_status lamina_attributes_get(const lamina_attributes* attributes, int32_t index, lamina_attribute* attribute) {
  return c::guarded([&] {
    const lamina::Attribute& own = c::item_at(LAMINA_REQUIRED(attributes)->attributes, index, "attribute");
    c::write_struct(attribute, {.tag = own.tag,
                                .depth = own.depth,
                                .name = own.name.c_str(),
                                .vr = own.vr.c_str(),
                                .value = own.value.c_str()});
  });
}

void lamina_attributes_release(lamina_attributes* attributes) { delete attributes; }
