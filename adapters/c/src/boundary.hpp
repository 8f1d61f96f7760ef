#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "lamina.h"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/vec3.hpp"

// Helpers for the C API's entry points: exceptions to status codes, NULL checks, and structs versioned by size.
namespace lamina::c {

/// Call inside a catch block. Stores the exception's message for `lamina_last_error`, and returns its status.
[[nodiscard]] lamina_status translate_exception() noexcept;

template <class Body>
lamina_status guarded(const Body& body) noexcept {
  try {
    body();
    return LAMINA_OK;
  } catch (...) {
    return translate_exception();
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidArgument(detail::text("the argument ", name, " is NULL"));
  return pointer;
}

#define LAMINA_REQUIRED(argument) ::lamina::c::required(argument, #argument)

/// Sets `*result` to a new handle of what `make` returns.
template <class Handle, class Make>
lamina_status create(Handle** result, const Make& make) noexcept {
  return guarded([&] {
    required(result, "for the result");
    *result = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): `guarded` catches it.
  });
}

/// Throws unless `struct_size` is at least the struct's size in the first release, and believable.
void check_struct_size(const std::type_info& type, std::size_t struct_size, std::size_t min_size);

/// The size that a struct had when it was first released. Specialise it when you add a field.
template <class Struct>
inline constexpr std::size_t initial_struct_size = sizeof(Struct);
template <>
inline constexpr std::size_t initial_struct_size<lamina_load_options> = offsetof(lamina_load_options, palette_indices);
template <>
inline constexpr std::size_t initial_struct_size<lamina_open_options> = offsetof(lamina_open_options, cache_bytes);
template <>
inline constexpr std::size_t initial_struct_size<lamina_viewer_options> = offsetof(lamina_viewer_options,
                                                                                   more_channels);
template <>
inline constexpr std::size_t initial_struct_size<lamina_series_info> = offsetof(lamina_series_info, has_palette);
template <>
inline constexpr std::size_t initial_struct_size<lamina_frame_options> = offsetof(lamina_frame_options, volumes);
template <>
inline constexpr std::size_t initial_struct_size<lamina_frame_info> = offsetof(lamina_frame_info, pose_count);

template <class Struct>
void check_struct_size(const Struct& given) {
  check_struct_size(typeid(Struct), given.struct_size, initial_struct_size<Struct>);
}

/// Copies the caller's struct, from any release, into this release's layout. NULL gives the defaults.
template <class Struct>
Struct read_struct(const Struct* given) {
  Struct known{};
  if (given == nullptr) return known;
  check_struct_size(*given);
  const std::span bytes(reinterpret_cast<const char*>(given), given->struct_size);
  const std::size_t shared = std::min(sizeof known, bytes.size());
  if (std::ranges::any_of(bytes.subspan(shared), [](char byte) { return byte != 0; }))
    throw Unsupported("a struct sets a field from a later release of Lamina; update the library");
  std::memcpy(&known, given, shared);
  return known;
}

/// `read_struct` for one of an array. Its stride is the caller's `struct_size`, which may be from another release.
template <class Struct>
Struct read_struct_at(const Struct* array, std::size_t index) {
  return read_struct(
      reinterpret_cast<const Struct*>(reinterpret_cast<const char*>(array) + index * array->struct_size));
}

/// Copies the fields that both releases know into the caller's struct, and zeroes the rest.
template <class Struct>
void write_struct(Struct* result, Struct known) {
  known.struct_size = required(result, "for the result")->struct_size;
  check_struct_size(known);
  std::memset(static_cast<void*>(result), 0, known.struct_size);
  std::memcpy(result, &known, std::min(sizeof known, known.struct_size));
}

template <class Enum>
Enum enum_of(std::int32_t number, Enum last, const char* noun) {
  if (number < 0 || number > static_cast<std::int32_t>(last))
    throw InvalidArgument(detail::text("there is no ", noun, " ", number));
  return static_cast<Enum>(number);
}

template <class Item>
const Item& item_at(const std::vector<Item>& items, int32_t index, const char* noun) {
  if (index < 0 || index >= std::ssize(items))
    throw InvalidArgument(
        detail::text("there is no ", noun, " ", index, "; there are ", items.size(), ", counted from 0"));
  return items[index];
}

[[nodiscard]] inline Vec3 vec_of(const double* xyz) { return {xyz[0], xyz[1], xyz[2]}; }
inline void set_vec(double* xyz, const Vec3& v) { std::ranges::copy(std::array{v.x, v.y, v.z}, xyz); }

/// Copies a NULL-terminated array of strings. A NULL array gives none.
[[nodiscard]] inline std::vector<std::string> strings_of(const char* const* list) {
  std::vector<std::string> strings;
  for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
  return strings;
}

[[nodiscard]] std::string join_lines(const std::vector<std::string>& sentences);
/// A NUL-terminated copy that the caller frees with `lamina_text_release`.
[[nodiscard]] std::unique_ptr<char[]> new_text(std::string_view text);
/// Sets `*warnings`, unless `warnings` is NULL. It may throw, so call it before you set the call's other results.
void set_warnings(char** warnings, const std::vector<std::string>& sentences);

}  // namespace lamina::c

// For the entry points, which are in the global namespace.
namespace c = lamina::c;
