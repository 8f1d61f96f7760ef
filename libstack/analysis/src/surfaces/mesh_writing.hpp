#pragma once

#include <bit>
#include <span>
#include <string>

#include "lamina/output_file.hpp"
#include "lamina/surfaces.hpp"

namespace lamina::detail {

static_assert(std::endian::native == std::endian::little, "the formats of meshes are little-endian");

/// Collects small values, and writes them to a file in large pieces.
class BinaryWriter {
 public:
  explicit BinaryWriter(const std::filesystem::path& path) : file_(path) {}

  void add_text(std::string_view bytes) {
    constexpr std::size_t piece_bytes = 1 << 20;
    waiting_ += bytes;
    if (waiting_.size() >= piece_bytes) flush();
  }

  template <class... Values>
  void add(const Values&... values) {
    (add_text({reinterpret_cast<const char*>(&values), sizeof values}), ...);
  }

  void commit() {
    flush();
    file_.commit();
  }

 private:
  void flush() {
    file_.write(std::as_bytes(std::span(waiting_)));
    waiting_.clear();
  }

  OutputFile file_;
  std::string waiting_;
};

/// Writes binary glTF 2.0, with a named node and a material for each mesh.
void write_gltf(BinaryWriter& out, std::span<const Mesh* const> meshes);

}  // namespace lamina::detail
