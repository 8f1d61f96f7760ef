// Fuzzes OME-Zarr's metadata, shards and codecs. Each part of an input is a file's name, a line break and its bytes.
#include <map>

#include "catalog.hpp"
#include "fuzz.hpp"
#include "loading.hpp"
#include "zarr/ome_zarr.hpp"

namespace lamina::fuzz {
namespace {

class MemoryStore : public detail::ZarrStore {
 public:
  explicit MemoryStore(std::string_view input) {
    for (const std::string_view part : split_input(input)) {
      const std::size_t end = std::min(part.find('\n'), part.size());
      files_.emplace(part.substr(0, end), part.substr(std::min(end + 1, part.size())));
    }
  }

 private:
  [[nodiscard]] std::optional<detail::StoreReply> fetch(const detail::StoreRequest& request) const override {
    require(!request.key.starts_with('/') && !request.key.starts_with("../") &&
                request.key.find("/../") == std::string::npos,
            "a path stays in the store", request.key);
    const auto found = files_.find(request.key);
    if (found == files_.end()) return std::nullopt;
    // Some files come as from a server that ignores ranges.
    if (!request.range || found->second.size() % 2 == 1)
      return {{std::string(found->second), request.range.has_value()}};
    return {{std::string(detail::bytes_in(found->second, *request.range))}};
  }

  std::map<std::string_view, std::string_view> files_;
};

void read_corners(const Catalog& catalog) {
  for (int series = 0; series < std::ssize(catalog.series()); ++series) {
    const SeriesInfo& info = catalog.series()[series];
    for (const ChannelInfo& channel : info.channels) require_one_line(channel.name);
    const Stack stack = catalog.load({.series = series, .frame = info.frames - 1, .as_needed = true}).stack;
    for (int level = 0; level < std::ssize(info.levels); ++level) {
      const auto [width, height, depth] = info.levels[level].extent;
      const Extent size{std::min(width, 5), std::min(height, 3), std::min(depth, 2)};
      const Box corner{{width - size.width, height - size.height, depth - size.depth}, size};
      succeeds([&] { static_cast<void>(stack.pyramid()->read({level, corner, {2, 1, 1}}, 1, {})); });
    }
  }
}

}  // namespace

void zarr(std::string_view input) {
  const OpenOptions options{.threads = 1};
  detail::IoJob job(options);
  job.cache(ChunkCache(1 << 16));
  succeeds([&] {
    const Catalog catalog =
        detail::CatalogState::make("store", open_ome_zarr(std::make_shared<MemoryStore>(input), "store", job), options);
    load_all(catalog);
    read_corners(catalog);
  });
}

}  // namespace lamina::fuzz
