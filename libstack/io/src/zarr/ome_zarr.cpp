// Walks the groups of an OME-Zarr store, and makes a series of each image.
#include "zarr/ome_zarr.hpp"

#include <algorithm>

#include "channels.hpp"
#include "input_limits.hpp"
#include "parts.hpp"
#include "strings.hpp"
#include "zarr/ome_image.hpp"

namespace lamina::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::array zarr_metadata_names{"zarr.json", ".zattrs", ".zgroup", ".zarray"};
constexpr std::size_t max_images = 4096;

// One frame of an image. Its errors name the store, as they arise long after it was opened.
class FramePyramid : public Pyramid {
 public:
  FramePyramid(std::shared_ptr<const OmeImageArrays> image, OmeImageArrays::Frame frame, fs::path path)
      : image_(std::move(image)), frame_(std::move(frame)), path_(std::move(path)) {}

  [[nodiscard]] std::span<const Level> levels() const override { return frame_.levels; }
  [[nodiscard]] VoxelType voxel_type() const override { return image_->voxel_type(); }
  [[nodiscard]] Metadata metadata() const override { return frame_.metadata; }
  [[nodiscard]] std::uint64_t cache_bytes() const override { return image_->cache().bound_bytes(); }
  [[nodiscard]] bool is_cached(const PyramidPart& part) const override { return image_->is_cached(frame_, part); }

  [[nodiscard]] Stack read(const PyramidPart& part, int threads, const std::stop_token& stop) const override {
    IoJob job(LoadOptions{.threads = threads, .stop = stop});
    try {
      return image_->read(frame_, part, job);
    } catch (const FileError& error) {
      throw FileError(path_message(path_, error.what()));
    } catch (const Unsupported& error) {
      throw Unsupported(path_message(path_, error.what()));
    }
  }

 private:
  std::shared_ptr<const OmeImageArrays> image_;
  OmeImageArrays::Frame frame_;
  fs::path path_;
};

Series series_of_image(const OmeMultiscale& described, const std::shared_ptr<const OmeImageArrays>& image,
                       const fs::path& path) {
  const Metadata& metadata = described.metadata;
  const Level& finest = image->levels().front();
  Series series{.info = {.format = "OME-Zarr",
                         .modality = metadata.modality,
                         .voxel_type = image->voxel_type(),
                         .extent = finest.extent,
                         .frames = image->times() * image->channels(),
                         .spacing_mm = finest.geometry.spacing_mm,
                         .file_count = 1,
                         .warnings = described.warnings,
                         .unit = metadata.unit,
                         .labels = metadata.labels,
                         .levels = image->levels()},
                .files = {path},
                .is_secondary = !metadata.labels.empty()};
  if (metadata.labels.empty() && (image->channels() > 1 || !described.channels.empty() || !metadata.has_orientation))
    series.info.channels = complete_channels(described.channels, image->channels());
  warn_of_too_many_channels(image->channels(), series.info.warnings);
  series.load = [image, path, metadata, channels = series.info.channels](const LoadOptions& options, IoJob& job) {
    OmeImageArrays::Frame frame{options.frame / image->channels(), options.frame % image->channels(), image->levels(),
                                metadata};
    if (!channels.empty()) frame.metadata.channel = channels.at(frame.channel);
    if (job.spacing_mm) {
      frame.levels = with_spacing(frame.levels, *job.spacing_mm);
      frame.metadata.has_spacing = true;
    }
    if ((options.as_needed || options.preview) && options.level == 0 && !options.box && !options.slices)
      return LoadResult{Stack::of(std::make_shared<const FramePyramid>(image, std::move(frame), path))};
    return image->load(frame, {options.level, options.box.value_or(Box{{}, frame.levels.at(options.level).extent})},
                       job);
  };
  return series;
}

class StoreWalker {
 public:
  StoreWalker(std::shared_ptr<const ZarrStore> store, fs::path path, IoJob& job)
      : store_(std::move(store)), path_(std::move(path)), job_(job) {}

  DiscoveryResult walk() && {
    refusing(path_, [&] {
      const JsonNode root = root_attributes();
      const JsonNode ome = ome_in(root);
      if (ome["multiscales"].exists()) return add_image_with_labels("", root);
      if (ome["plate"].exists()) refuse_plate(ome["plate"]);
      if (ome["well"].exists() || ome["labels"].exists() || ome["bioformats2raw.layout"].exists())
        return add_members(ome);
      throw FileError(
          text("is a Zarr group whose ", root.file(), " has no \"multiscales\", so it is no OME-Zarr image"));
    });
    return std::move(found_);
  }

 private:
  template <class Action>
  void refusing(const fs::path& path, const Action& action) {
    try {
      action();
    } catch (const FileError& error) {
      found_.refused.push_back(RefusedFile::of(path, error));
    } catch (const Unsupported& error) {
      found_.refused.push_back(RefusedFile::of(path, error));
    }
  }

  [[nodiscard]] std::optional<JsonNode> read_json(const std::string& key, bool is_probe) const {
    const auto reply = store_->read({key, std::nullopt, max_zarr_metadata_bytes, job_.stop(), is_probe});
    return reply ? std::optional(JsonNode::parse(reply->bytes, key)) : std::nullopt;
  }

  // Also finds the version of Zarr.
  [[nodiscard]] JsonNode root_attributes() {
    const std::optional<JsonNode> version_3 = read_json("zarr.json", true);
    is_version_3_ = version_3.has_value();
    const std::optional<JsonNode> attributes = is_version_3_ ? (*version_3)["attributes"] : read_json(".zattrs", false);
    if (is_version_3_ ? (*version_3)["node_type"].string() == "array"
                      : !(attributes && (*attributes)["multiscales"].exists()) && read_json(".zarray", true))
      throw FileError("is a bare Zarr array, with no axes or voxel size; open the OME-Zarr image around it");
    if (!attributes)
      throw FileError("has neither a zarr.json nor a .zattrs, so it is no OME-Zarr image or not all of one");
    return *attributes;
  }

  // Unset if there is no such group. A folder is empty, or ends in a slash.
  [[nodiscard]] std::optional<JsonNode> attributes_of(const std::string& folder) const {
    if (!is_version_3_) return read_json(folder + ".zattrs", true);
    const std::optional<JsonNode> group = read_json(folder + "zarr.json", true);
    return group ? std::optional((*group)["attributes"]) : std::nullopt;
  }

  [[nodiscard]] static JsonNode ome_in(const JsonNode& attributes) {
    return attributes["ome"].exists() ? attributes["ome"] : attributes;
  }

  [[nodiscard]] static std::string folder_at(const std::string& parent, std::string path) {
    if (path.ends_with('/')) path.pop_back();
    if (!is_store_key(path))
      throw FileError(text("names the path ", quoted_text(path), ", which could lead out of the store"));
    return text(parent, path, "/");
  }

  [[noreturn]] static void refuse_plate(const JsonNode& plate) {
    const std::vector<JsonNode> wells = plate["wells"].items();
    throw Unsupported(
        text("is a plate of ", counted(wells.size(), "well"), "; open one of them",
             wells.empty() ? "" : text(", such as ", quoted_text(wells.front()["path"].string()), " in it")));
  }

  // The fields of a well, the images in a group of labels, or the series that bioformats2raw wrote.
  void add_members(const JsonNode& ome) {
    std::vector<std::string> paths;
    for (const JsonNode& field : ome["well"]["images"].items()) paths.push_back(field["path"].string());
    for (const JsonNode& name : ome["labels"].items()) paths.push_back(name.string());
    const bool is_numbered = ome["bioformats2raw.layout"].exists();
    for (std::size_t i = 0; is_numbered || i < paths.size(); ++i) {
      if (i == max_images) throw Unsupported(text("has more than the limit of ", max_images, " images"));
      const std::string folder = folder_at("", is_numbered ? std::to_string(i) : paths[i]);
      const std::optional<JsonNode> attributes = attributes_of(folder);
      if (!attributes && is_numbered && i > 0) return;
      refusing(path_ / folder, [&] { add_image_with_labels(folder, required(attributes)); });
      if (!attributes && is_numbered) return;
    }
    if (paths.empty()) throw FileError("lists no image");
  }

  [[nodiscard]] JsonNode required(const std::optional<JsonNode>& attributes) const {
    if (!attributes) throw_damaged("is listed in its store, but has no ", is_version_3_ ? "zarr.json" : ".zattrs");
    return *attributes;
  }

  void add_image_with_labels(const std::string& folder, const JsonNode& attributes) {
    add_image(folder, attributes, false);
    if (ome_in(attributes)["image-label"].exists()) return;
    const std::string parent = folder + "labels/";
    refusing(path_ / parent, [&] {
      const std::optional<JsonNode> group = attributes_of(parent);
      const std::vector<JsonNode> names = group ? ome_in(*group)["labels"].items() : std::vector<JsonNode>();
      if (names.size() > max_images) throw Unsupported(text("has more than the limit of ", max_images, " images"));
      for (const JsonNode& name : names) {
        const std::string own = folder_at(parent, name.string());
        refusing(path_ / own, [&] { add_image(own, required(attributes_of(own)), true); });
      }
    });
  }

  void add_image(const std::string& folder, const JsonNode& attributes, bool is_labels) {
    OmeMultiscale described(ome_in(attributes), attributes["lamina"]);
    if (is_labels && described.metadata.labels.empty()) described.metadata.labels.emplace_back();
    const std::vector<OmeDataset>& datasets = described.datasets;
    std::vector<std::optional<ArrayMetadata>> metadata(datasets.size());
    store_->for_each(datasets.size(), job_.threads, 0, [&](std::size_t i) {
      const std::string file = folder_at(folder, datasets[i].path) + (is_version_3_ ? "zarr.json" : ".zarray");
      const std::optional<JsonNode> array = read_json(file, false);
      if (!array) throw_damaged("lacks ", printable(file), ", which describes its level ", i);
      metadata[i].emplace(*array);
    });
    std::vector<ZarrArray> arrays;
    arrays.reserve(datasets.size());
    for (std::size_t i = 0; i < datasets.size(); ++i)
      arrays.emplace_back(store_, folder_at(folder, datasets[i].path), metadata[i].value(), job_.cache());
    const auto image = std::make_shared<const OmeImageArrays>(described, store_, std::move(arrays), job_.cache());
    Series& series = found_.series.emplace_back(series_of_image(described, image, path_));
    series.info.description = printable((path_.has_filename() ? path_ : path_.parent_path()).filename().string());
    if (!folder.empty()) series.info.description += text(": ", printable(folder.substr(0, folder.size() - 1)));
  }

  std::shared_ptr<const ZarrStore> store_;
  fs::path path_;
  IoJob& job_;
  bool is_version_3_ = false;
  DiscoveryResult found_;
};

}  // namespace

bool is_zarr_metadata(const fs::path& name) { return std::ranges::count(zarr_metadata_names, name.native()) > 0; }

std::optional<fs::path> zarr_metadata_in(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : zarr_metadata_names) {
    if (exists(symlink_status(folder / name, ignored))) return folder / name;
  }
  const fs::path name = (folder.has_filename() ? folder : folder.parent_path()).filename();
  return lower_case(name.extension().native()) == ".zarr" ? std::optional(folder / "zarr.json") : std::nullopt;
}

DiscoveryResult open_ome_zarr(const std::shared_ptr<const ZarrStore>& store, const fs::path& path, IoJob& job) {
  return StoreWalker(store, path, job).walk();
}

}  // namespace lamina::detail

bool lamina::is_zarr_store(const std::filesystem::path& folder) { return detail::zarr_metadata_in(folder).has_value(); }

bool lamina::is_zarr_url(const std::string& url, int timeout_s) {
  const auto store = detail::web_store(url, timeout_s);
  return std::ranges::any_of(std::array{"zarr.json", ".zattrs"}, [&](const char* name) {
    bool is_found = false;
    detail::failure_of([&] {
      const auto reply = store->read({name, std::nullopt, detail::max_zarr_metadata_bytes, {}, true});
      is_found = reply && detail::JsonNode::parse(reply->bytes, name).exists();
    });
    return is_found;
  });
}
