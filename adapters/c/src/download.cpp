// The C API for downloads.
#include "boundary.hpp"
#include "handles.hpp"

namespace lamina::c {
namespace {

DownloadReport download(const Downloader& downloader, const lamina_download_request& given) {
  if ((given.volume == nullptr) == (given.buffer == nullptr))
    throw InvalidArgument("a download needs either a volume or a buffer");
  if ((given.out == nullptr) == (given.slices == nullptr))
    throw InvalidArgument("a download needs either out or slices");
  const Downloader::Source from =
      given.volume != nullptr ? Downloader::Source(given.volume->volume) : given.buffer->buffer;
  const DownloadRequest request{SliceRange{given.first_z, given.count}, stream_if_set(given.stream)};
  if (given.out != nullptr)
    return downloader.download(from, {static_cast<std::byte*>(given.out), given.out_bytes}, request);
  std::vector<WritableSlice> slices(std::max(given.count, 0));
  for (std::size_t z = 0; z < slices.size(); ++z)
    slices[z] = {given.slices[z], given.row_strides_bytes != nullptr ? given.row_strides_bytes[z] : 0};
  return downloader.download(from, slices, request);
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_downloader_create(lamina_device* device, const lamina_download_options* options,
                                       lamina_downloader** downloader) {
  return c::create(downloader, [&] {
    const lamina_download_options given = c::read_struct(options);
    return lamina::Downloader(LAMINA_REQUIRED(device)->device,
                              {c::enum_of(given.strategy, lamina::Strategy::batch, "strategy"), given.threads});
  });
}

lamina_status lamina_download(lamina_downloader* downloader, const lamina_download_request* request,
                              lamina_download_report* report) {
  return c::guarded([&] {
    if (report != nullptr) c::check_struct_size(*report);
    const lamina::DownloadReport own =
        c::download(LAMINA_REQUIRED(downloader)->downloader, c::read_struct(LAMINA_REQUIRED(request)));
    if (report == nullptr) return;
    lamina_download_report result{0,
                                  static_cast<int32_t>(own.strategy),
                                  own.threads,
                                  own.bytes_out,
                                  own.bytes_on_wire,
                                  own.total_ms,
                                  own.writing_ms,
                                  own.waiting_ms};
    own.reason.copy(result.reason, sizeof result.reason - 1);
    own.bottleneck.copy(result.bottleneck, sizeof result.bottleneck - 1);
    c::write_struct(report, result);
  });
}

void lamina_downloader_release(lamina_downloader* downloader) { delete downloader; }
