#include "options/input_flags.hpp"

#include <cstdlib>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/printable.hpp"
#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {

bool InputChoice::is_url() const { return name.starts_with("http://") || name.starts_with("https://"); }

bool InputChoice::is_store_url() const {
  const std::string path = detail::lower_case(name.substr(0, name.find('?'))) + "/";
  return is_url() && (is_known_store || path.find(".zarr/") != std::string::npos);
}

ChunkCache& shared_chunk_cache() {
  static ChunkCache cache;
  return cache;
}

std::string InputChoice::display_name() const { return is_url() ? detail::shown_url(name) : name; }

OpenOptions InputChoice::open_options() const {
  OpenOptions options{.cache = shared_chunk_cache(), .timeout_s = timeout_s};
  if (spacing) options.spacing_mm = from_flag("--spacing", [&] { return parse_spacing(*spacing); });
  if (!raw_size || !raw_type) return options;
  if (is_url() || name == "phantom") throw UsageError("--raw-size is for a file");
  const bool big_endian = raw_type->ends_with("be");
  const std::string type = raw_type->substr(0, raw_type->size() - (big_endian || raw_type->ends_with("le") ? 2 : 0));
  options.raw = {from_flag("--raw-size", [&] { return parse_extent(*raw_size); }),
                 from_flag("--raw-type", [&] { return parse_sample_type(type); }), big_endian, raw_offset};
  return options;
}

WebOptions InputChoice::web_options() const {
  const char* token = std::getenv("LAMINA_DICOMWEB_TOKEN");
  return {.token = token != nullptr ? token : "", .timeout_s = timeout_s};
}

}  // namespace lamina::cli
