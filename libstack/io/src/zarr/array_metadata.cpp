#include "zarr/array_metadata.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "input_limits.hpp"
#include "read_errors.hpp"
#include "samples.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t max_array_axes = 5;
constexpr std::size_t max_codecs = 8;
constexpr double max_chunks_per_shard = 1 << 22;

double product_of(const ArrayIndex& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

SampleType zarr_sample_type(const std::string& name, const JsonNode& node) {
  using enum SampleType;
  // The names of Zarr 3, and NumPy's codes, which Zarr 2 uses.
  static const std::map<std::string, SampleType> types{
      {"bool", uint8},      {"b1", uint8},   {"uint8", uint8},     {"u1", uint8},  {"int8", int8},     {"i1", int8},
      {"uint16", uint16},   {"u2", uint16},  {"int16", int16},     {"i2", int16},  {"uint32", uint32}, {"u4", uint32},
      {"int32", int32},     {"i4", int32},   {"uint64", uint64},   {"u8", uint64}, {"int64", int64},   {"i8", int64},
      {"float32", float32}, {"f4", float32}, {"float64", float64}, {"f8", float64}};
  if (!types.contains(name))
    throw_unsupported("has voxels of the type ", quoted_text(node.string()), " in ", node.file());
  return types.at(name);
}

double read_fill_value(const JsonNode& node, SampleType type) {
  if (!node.is_string()) return node.exists() ? node.number() : 0;
  const std::string word = node.string();
  if (type == SampleType::float32 || type == SampleType::float64) {
    if (word == "NaN") return NAN;
    if (word == "Infinity" || word == "-Infinity") return word == "Infinity" ? INFINITY : -INFINITY;
    std::uint64_t bits = 0;
    const char* end = word.data() + word.size();
    if (word.starts_with("0x") && std::from_chars(word.data() + 2, end, bits, 16).ptr == end) {
      return type == SampleType::float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                         : std::bit_cast<double>(bits);
    }
  }
  node.throw_expected("a value of the array's type");
}

ArrayIndex read_chunk_shape(const JsonNode& node, std::size_t axes) {
  ArrayIndex shape = node.integers(1);
  if (shape.size() != axes) node.throw_expected(text("a list of ", counted(axes, "size")));
  return shape;
}

std::string read_separator(const JsonNode& node, const char* otherwise) {
  std::string separator = node.string_or(otherwise);
  if (separator != "." && separator != "/") node.throw_expected(R"("." or "/")");
  return separator;
}

// Zarr 3 allows a bare name in place of an object with a name and a configuration.
std::string name_in(const JsonNode& node) { return node.is_string() ? node.string() : node["name"].string(); }

JsonNode setting_of(const JsonNode& node, const char* key) {
  return node.is_string() ? JsonNode::parse("{}", node.file())[key] : node["configuration"][key];
}

void add_codec(std::vector<ZarrCodec>& codecs, const std::string& name, const JsonNode& node) {
  const std::optional<ZarrCodec> codec = zarr_codec_named(name);
  if (!codec) {
    throw Unsupported(text("uses the codec ", quoted_text(name), " in ", node.file(),
                           ", which Lamina does not read; it reads blosc, zstd, gzip, zlib and crc32c"));
  }
  if (codecs.size() == max_codecs) throw_unsupported("has more than ", max_codecs, " codecs in ", node.file());
  codecs.push_back(*codec);
}

// The codecs of a chunk or of a shard's index in Zarr 3.
struct CodecChain {
  CodecChain(const JsonNode& list, std::size_t axes) : order(axes) {
    std::iota(order.begin(), order.end(), 0);
    bool has_bytes = false;
    for (const JsonNode& codec : list.items()) {
      const std::string name = name_in(codec);
      if (name == "transpose" && !has_bytes) {
        transpose(setting_of(codec, "order"));
      } else if ((name == "bytes" || name == "endian") && !has_bytes) {
        const JsonNode endian = setting_of(codec, "endian");
        if (!is_among(endian.string_or("little"), "little|big")) endian.throw_expected(R"("little" or "big")");
        is_big_endian = endian.string_or("") == "big";
        has_bytes = true;
      } else if (name == "sharding_indexed") {
        throw_unsupported("has shards inside shards, or with other codecs around them, in ", list.file());
      } else {
        add_codec(codecs, name, codec);
      }
    }
    if (!has_bytes) list.throw_expected(R"(a list with the codec "bytes")");
  }

  void transpose(const JsonNode& node) {
    ArrayIndex next = node.integers(0);
    if (!std::ranges::is_permutation(next, order)) node.throw_expected("an order of the array's axes");
    for (std::int64_t& axis : next) axis = order[axis];
    order = next;
  }

  /// The axes as a chunk stores them, with the slowest first.
  ArrayIndex order;
  bool is_big_endian = false;
  std::vector<ZarrCodec> codecs;
};

// Returns the order of the axes in a chunk.
ArrayIndex read_version_2(const JsonNode& file, ArrayMetadata& array) {
  const JsonNode dtype = file["dtype"];
  if (dtype.is_list()) throw_unsupported("has voxels that are records in ", file.file());
  const std::string code = dtype.string();
  if (code.find_first_of("<>|") != 0) dtype.throw_expected(R"(a type such as "<u2")");
  array.type = zarr_sample_type(code.substr(1), dtype);
  array.is_big_endian = code.starts_with('>');
  array.chunk_shape = read_chunk_shape(file["chunks"], array.shape.size());
  array.separator = read_separator(file["dimension_separator"], ".");
  for (const JsonNode& filter : file["filters"].items()) add_codec(array.codecs, filter["id"].string(), filter);
  if (const JsonNode compressor = file["compressor"]; compressor.exists())
    add_codec(array.codecs, compressor["id"].string(), compressor);
  const std::string letter = file["order"].string();
  if (letter != "C" && letter != "F") file["order"].throw_expected(R"("C" or "F")");
  ArrayIndex order(array.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (letter == "F") std::ranges::reverse(order);
  return order;
}

// Turns the array's chunks into shards, and takes the chunks inside those.
void read_sharding(const JsonNode& codec, ArrayMetadata& array) {
  const JsonNode inner = setting_of(codec, "chunk_shape");
  const ArrayIndex shard_shape = std::exchange(array.chunk_shape, read_chunk_shape(inner, array.shape.size()));
  Sharding& sharding = array.sharding.emplace();
  for (std::size_t axis = 0; axis < shard_shape.size(); ++axis) {
    if (shard_shape[axis] % array.chunk_shape[axis] != 0) inner.throw_expected("a shape that divides a shard's");
    sharding.chunks_per_shard.push_back(shard_shape[axis] / array.chunk_shape[axis]);
  }
  if (product_of(sharding.chunks_per_shard) > max_chunks_per_shard)
    throw Unsupported(text("has shards past the limit of ", max_chunks_per_shard, " chunks"));
  const CodecChain index(setting_of(codec, "index_codecs"), shard_shape.size() + 1);
  const auto is_checksum = [](ZarrCodec one) { return one == ZarrCodec::crc32c; };
  if (!std::ranges::is_sorted(index.order) || !std::ranges::all_of(index.codecs, is_checksum))
    throw_unsupported("has shards whose index is compressed or transposed");
  sharding.index_codecs = index.codecs;
  sharding.is_index_big_endian = index.is_big_endian;
  const JsonNode location = setting_of(codec, "index_location");
  if (!is_among(location.string_or("end"), "start|end")) location.throw_expected(R"("start" or "end")");
  sharding.is_index_first = location.string_or("") == "start";
}

ArrayIndex read_version_3(const JsonNode& file, ArrayMetadata& array) {
  if (file["node_type"].string() != "array") file["node_type"].throw_expected(R"("array")");
  if (file["data_type"].is_object()) throw_unsupported("has voxels that are not plain numbers in ", file.file());
  array.type = zarr_sample_type(file["data_type"].string(), file["data_type"]);
  if (name_in(file["chunk_grid"]) != "regular") throw_unsupported("has chunks of different sizes in ", file.file());
  if (!file["storage_transformers"].items().empty()) throw_unsupported("has a storage transformer in ", file.file());
  array.chunk_shape = read_chunk_shape(setting_of(file["chunk_grid"], "chunk_shape"), array.shape.size());

  const JsonNode keys = file["chunk_key_encoding"];
  if (!is_among(name_in(keys), "default|v2"))
    throw_unsupported("names its chunks by the rule ", quoted_text(name_in(keys)));
  array.key_prefix = name_in(keys) == "default" ? "c" : "";
  array.separator = read_separator(setting_of(keys, "separator"), array.key_prefix.empty() ? "." : "/");

  const std::vector<JsonNode> codecs = file["codecs"].items();
  const bool has_shards = codecs.size() == 1 && name_in(codecs.front()) == "sharding_indexed";
  if (has_shards) read_sharding(codecs.front(), array);
  const CodecChain chain(has_shards ? setting_of(codecs.front(), "codecs") : file["codecs"], array.shape.size());
  array.is_big_endian = chain.is_big_endian;
  array.codecs = chain.codecs;
  return chain.order;
}

}  // namespace

ArrayMetadata::ArrayMetadata(const JsonNode& file) : shape(file["shape"].integers(1)) {
  if (shape.size() < 2 || shape.size() > max_array_axes)
    throw_unsupported("has an array of ", counted(shape.size(), "dimension"), " in ", file.file());
  const std::int64_t version = file["zarr_format"].integer(1);
  if (version != 2 && version != 3) throw_unsupported("is of version ", version, " of Zarr");
  const ArrayIndex order = version == 2 ? read_version_2(file, *this) : read_version_3(file, *this);
  fill_value = read_fill_value(file["fill_value"], type);

  const double bytes = product_of(chunk_shape) * static_cast<double>(sample_bytes(type));
  if (bytes > static_cast<double>(max_packed_slice_bytes))
    throw Unsupported(text("has chunks past the limit of ", bytes_text(max_packed_slice_bytes)));
  chunk_bytes = static_cast<std::size_t>(bytes);
  strides.resize(shape.size());
  std::int64_t samples = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis)
    strides[*axis] = std::exchange(samples, samples * chunk_shape[*axis]);
}

std::string ArrayMetadata::file_of(const ArrayIndex& place) const {
  std::string name = key_prefix;
  for (const std::int64_t number : place) name.append(name.empty() ? "" : separator).append(std::to_string(number));
  return name;
}

}  // namespace lamina::detail
