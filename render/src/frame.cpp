#include "lamina/frame.hpp"

#include <algorithm>
#include <bit>

#include "frame_storage.hpp"
#include "lamina/detail/text.hpp"

namespace lamina {
namespace {

void require_depth(const detail::FrameStorage& source) {
  if (!source.has_depth) throw InvalidArgument("this frame has no depth; render it with FrameOptions::depth");
}

std::size_t first_value(const detail::FrameStorage& storage, Size size, int volume) {
  if (storage.value_planes == 0) throw InvalidArgument("this frame has no values; render it with FrameOptions::values");
  if (volume < 0 || volume >= storage.value_planes)
    throw InvalidArgument(
        detail::text("this frame has the values of the volumes 0 to ", storage.value_planes - 1, ", not of ", volume));
  return static_cast<std::size_t>(volume) * size.width * size.height;
}

}  // namespace

static_assert(std::endian::native == std::endian::little, "pixels are packed with red in the lowest byte");

Frame::Frame(Size size, std::shared_ptr<detail::FrameStorage> source) : size_(size), source_(std::move(source)) {}

void Frame::wait() const { source_->wait(); }

std::span<const std::uint8_t> Frame::pixels() const {
  const std::span<const std::uint32_t> packed = source_->pixels();
  return {reinterpret_cast<const std::uint8_t*>(packed.data()), packed.size_bytes()};
}

std::span<const float> Frame::depth() const {
  require_depth(*source_);
  return source_->depths();
}

const std::uint8_t* Frame::device_pixels() const {
  wait();
  return reinterpret_cast<const std::uint8_t*>(source_->on_device().pixels);
}

const float* Frame::device_depth() const {
  require_depth(*source_);
  wait();
  return source_->on_device().depths_mm;
}

std::span<const float> Frame::values(int volume) const {
  const std::size_t first = first_value(*source_, size_, volume);
  return source_->values().subspan(first, static_cast<std::size_t>(size_.width) * size_.height);
}

const float* Frame::device_values(int volume) const {
  const std::size_t first = first_value(*source_, size_, volume);
  wait();
  const float* planes = source_->on_device().values;
  return planes == nullptr ? nullptr : planes + first;
}

FrameReport Frame::report() const {
  FrameReport report = source_->report();
  report.backend = source_->base_report.backend;
  report.reason = source_->base_report.reason;
  report.reduction = source_->base_report.reduction;
  report.pyramid = source_->base_report.pyramid;
  report.warnings = source_->base_report.warnings;
  return report;
}

const std::vector<std::string>& Frame::warnings() const { return source_->base_report.warnings; }

void detail::HostFrame::resize(const CastPlan& plan, bool with_depth) {
  const std::size_t count = static_cast<std::size_t>(plan.size.width) * plan.size.height;
  packed.resize(count);
  depths_mm.resize(with_depth ? count : 0);
  planes.resize(count * plan.value_planes);
}

void detail::HostFrame::copy_rows(FrameStorage& band, const CastPlan& plan, int top, int rows) {
  const auto width = static_cast<std::size_t>(plan.size.width);
  const auto copy = [&](auto from, auto& to, std::size_t plane) {
    std::ranges::copy(from.subspan((plane * plan.cast.height + top - plan.cast.top) * width, rows * width),
                      &to[(plane * plan.size.height + top) * width]);
  };
  copy(band.pixels(), packed, 0);
  if (!depths_mm.empty()) copy(band.depths(), depths_mm, 0);
  for (int plane = 0; plane < plan.value_planes; ++plane) copy(band.values(), planes, plane);
}

void detail::HostFrame::add_report_of(FrameStorage& band) {
  const FrameReport more = band.report();
  add_upload(times.upload, more.upload);
  times.slabs += more.slabs;
  times.prepare_ms += more.prepare_ms;
  times.cast_ms += more.cast_ms;
  base_report = band.base_report;
}

void detail::add_upload(std::optional<UploadReport>& sum, const std::optional<UploadReport>& more) {
  if (!sum || !more) {
    if (more) sum = more;
    return;
  }
  sum->slices += more->slices;
  sum->bytes_in += more->bytes_in;
  sum->bytes_on_wire += more->bytes_on_wire;
  using Report = UploadReport;
  for (const auto time :
       {&Report::held_ms, &Report::total_ms, &Report::staging_ms, &Report::waiting_ms, &Report::copying_ms})
    *sum.*time += *more.*time;
}

}  // namespace lamina
