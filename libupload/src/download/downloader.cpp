// Checks a download's source and destination, and runs it.
#include "lamina/downloader.hpp"

#include "buffer/buffer_memory.hpp"
#include "device_state.hpp"
#include "download/download_job.hpp"
#include "lamina/detail/huge_pages.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/thread_limit.hpp"
#include "volume/volume_state.hpp"

namespace lamina {
namespace {

using detail::text;

const DownloadOptions& checked_for_download(const DownloadOptions& options) {
  detail::check_thread_limit(options.threads);
  if (options.strategy > Strategy::packed)
    throw InvalidArgument(
        text("a download cannot use the strategy ", to_string(options.strategy), "; use auto, ring or packed"));
  return options;
}

// The checked slices of a source, which stay as they are while this lives.
class DownloadSource {
 public:
  DownloadSource(const Device& device, const Downloader::Source& from, const DownloadRequest& request)
      : device_(device) {
    detail::gpu_of(device)->check_usable();
    // The wait comes before the download's turn, so that it does not hold up other threads' uploads.
    if (request.stream) detail::record_event(detail::gpu_of(device), *request.stream)->wait();
    std::visit([this](const auto& source) { open(source); }, from);
    const int depth = tiles.linear.layout.extent.depth;
    const SliceRange range = request.slices.value_or(SliceRange{0, depth});
    if (range.first < 0 || range.count < 0 || range.count > depth - range.first)
      throw InvalidArgument(
          text("a ", noun_, " of ", depth, " slices has no ", range.count, " slices from ", range.first, " on"));
    tiles.first_z = range.first;
    count = range.count;
  }

  [[nodiscard]] std::size_t slice_bytes() const { return tiles.row_bytes() * tiles.linear.layout.extent.height; }

  [[nodiscard]] std::vector<WritableSlice> slices_in(std::span<std::byte> block) const {
    if (block.size() != count * slice_bytes())
      throw InvalidArgument(text(count, " slices take ", count * slice_bytes(), " bytes, not ", block.size()));
    std::vector<WritableSlice> slices(count);
    for (int z = 0; z < count; ++z) slices[z].data = &block[z * slice_bytes()];
    return slices;
  }

  DownloadReport write_to(std::vector<WritableSlice> slices, detail::UploadResources& resources,
                          const DownloadOptions& options) const {
    if (std::ssize(slices) != count)
      throw InvalidArgument(text("the download has ", count, " slices, and its destination has ", slices.size()));
    if (count == 0) return {.reason = "there were no slices"};
    detail::RangeFinder finder(*resources.gpu, detail::DeviceState::of(device_).registered, detail::RangeLookup::quick);
    for (int z = 0; z < count; ++z) prepare(slices[z], z, finder);
    if (volume_ != nullptr) volume_->wait_until_submitted();
    return detail::download::run(resources, tiles, slices, options);
  }

  detail::download::TileSource tiles;
  int count = 0;

 private:
  void check_device(const Device& own) const {
    if (own == device_) return;
    throw InvalidArgument(
        text("this ", noun_, " is on GPU ", own.info().index, ", and the downloader on GPU ", device_.info().index));
  }

  void open(const DeviceBuffer& buffer) {
    noun_ = "buffer";
    check_device(buffer.device());
    buffer.wait();
    tiles.linear = detail::LinearView::of(buffer);
  }

  void open(const DeviceVolume& volume) {
    noun_ = "volume";
    volume_ = &detail::VolumeState::of(volume);
    // Held throughout, so that no upload starts to write what is being read.
    lock_ = volume_->lock();
    const detail::VolumeArray* array = volume_->current_array().get();
    if (array == nullptr) return;
    check_device(volume_->device().value());
    tiles.surface = array->handles.surface;
    tiles.linear.layout = {element_type_of(array->type), volume_->extent(), array->type == VoxelType::rgb8 ? 3 : 1};
  }

  void prepare(WritableSlice& slice, int z, detail::RangeFinder& finder) const {
    if (slice.data == nullptr) throw InvalidArgument(text("slice ", z, " of the destination is a null pointer"));
    const std::int64_t row_bytes = tiles.row_bytes();
    if (slice.row_stride_bytes == 0) slice.row_stride_bytes = row_bytes;
    if (slice.row_stride_bytes > -row_bytes && slice.row_stride_bytes < row_bytes) {
      throw InvalidArgument(text("slice ", z, " of the destination has a row stride of ", slice.row_stride_bytes,
                                 " bytes, but a row takes ", row_bytes, "; give the stride in bytes"));
    }
    const auto first = reinterpret_cast<std::uintptr_t>(slice.data);
    if (finder.find({first, first + 1}).kind == detail::Memory::device)
      throw InvalidArgument(
          text("slice ", z, " of the destination is in GPU memory; a download writes to host memory"));
  }

  const Device& device_;
  const char* noun_ = "";
  detail::VolumeState* volume_ = nullptr;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace

Downloader::Downloader(const Device& device, const DownloadOptions& options)
    : device_(device),
      options_(checked_for_download(options)),
      resources_(detail::DeviceState::of(device).resources()) {}

DownloadReport Downloader::download(const Source& from, std::span<const WritableSlice> to,
                                    const DownloadRequest& request) const {
  return DownloadSource(device_, from, request).write_to({to.begin(), to.end()}, *resources_, options_);
}

DownloadReport Downloader::download(const Source& from, std::span<std::byte> to, const DownloadRequest& request) const {
  const DownloadSource source(device_, from, request);
  return source.write_to(source.slices_in(to), *resources_, options_);
}

HostArray Downloader::download_new(const Source& from, const DownloadRequest& request) const {
  const DownloadSource source(device_, from, request);
  const std::size_t bytes = source.count * source.slice_bytes();
  HostArray array{std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
  detail::ask_for_huge_pages(array.data.get(), bytes);
  array.report = source.write_to(source.slices_in({array.data.get(), bytes}), *resources_, options_);
  return array;
}

}  // namespace lamina
