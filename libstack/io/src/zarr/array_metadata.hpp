#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lamina/sample_type.hpp"
#include "zarr/codecs.hpp"
#include "zarr/json_node.hpp"

namespace lamina::detail {

/// A number for each axis of an array, with the slowest first.
using ArrayIndex = std::vector<std::int64_t>;

/// Several chunks in one file, with an index of their places.
struct Sharding {
  ArrayIndex chunks_per_shard;
  std::vector<ZarrCodec> index_codecs;
  bool is_index_big_endian = false;
  bool is_index_first = false;
};

/// What a .zarray file, or an array's zarr.json, says.
struct ArrayMetadata {
  /// Throws `FileError`, and `Unsupported` for a type, a codec or a size that Lamina does not read.
  explicit ArrayMetadata(const JsonNode& file);

  /// The name of a chunk's or a shard's file, within the array's folder.
  [[nodiscard]] std::string file_of(const ArrayIndex& place) const;

  ArrayIndex shape;
  /// Of the chunks inside a shard, if there are shards.
  ArrayIndex chunk_shape;
  /// How many samples lie between neighbours along each axis, in a decoded chunk.
  ArrayIndex strides;
  std::size_t chunk_bytes = 0;
  SampleType type = SampleType::uint8;
  bool is_big_endian = false;
  /// The value of a chunk that is not stored.
  double fill_value = 0;
  std::vector<ZarrCodec> codecs;
  std::optional<Sharding> sharding;
  std::string key_prefix;
  std::string separator = ".";
};

}  // namespace lamina::detail
