#include "upload_bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "lamina/detail/names.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/pinned.hpp"
#include "lamina/uploader.hpp"
#include "peers.hpp"

namespace lamina::bench {
namespace {

constexpr detail::Names<MemoryKind, 3> memory_names{"kind of memory", {"pageable", "registered", "pinned"}};
constexpr detail::Names<Content, 2> content_names{"content", {"scan", "noise"}};

struct Method {
  UploadRow row;
  std::function<void()> run;
  /// What the volume holds after a run; nothing for the wire.
  std::optional<Stack> stack;
  std::vector<UploadReport> reports;
};

class Trial {
 public:
  Trial(const Stack& scan, const Workload& workload, const UploadSettings& settings) : settings_(settings) {
    const Stack pageable = make_stack(scan, workload);
    bytes_ = slice_bytes(pageable) * workload.extent.depth;
    add(wire(device_, bytes_), MemoryKind::pinned, std::nullopt);
    cudaArray* array = uploader_.upload(pageable, volume_).texture().array;
    for (const MemoryKind kind : settings.memory) {
      if (kind != MemoryKind::pageable) {
        add_in_place(kind,
                     make_stack(scan, workload,
                                kind == MemoryKind::pinned ? std::optional(pinned_storage(device_)) : std::nullopt));
        continue;
      }
      if (settings.peers && pageable.voxel_type() != VoxelType::rgb8) {
        for (const Peer& peer : usual_ways(device_, pageable, array)) add(peer, kind, pageable);
      }
      for (const int threads : settings.threads) {
        for (const Strategy strategy : {Strategy::ring, Strategy::automatic}) add(strategy, kind, threads, pageable);
      }
    }
  }

  std::vector<UploadRow> run() {
    std::vector<std::function<void()>> actions;
    for (const Method& method : methods_) actions.push_back(method.run);
    const std::vector<Timing> timings = time_interleaved(actions, settings_.rounds);
    std::vector<UploadRow> rows;
    for (Method& method : methods_) {
      if (method.stack) verify(method);
      method.row.timing = timings[rows.size()];
      std::vector<UploadReport>& reports = method.reports;
      std::sort(reports.begin(), reports.end(), [](const auto& a, const auto& b) { return a.total_ms < b.total_ms; });
      if (!reports.empty()) method.row.report = reports[reports.size() / 2];
      rows.push_back(method.row);
    }
    return rows;
  }

 private:
  void add(const Peer& peer, MemoryKind kind, std::optional<Stack> stack) {
    methods_.push_back({{peer.name, kind, 0, bytes_}, peer.run, std::move(stack)});
  }

  void add(Strategy strategy, MemoryKind kind, int threads, Stack stack) {
    Method& method = methods_.emplace_back();
    method.row = {std::string(to_string(strategy)), kind, detail::thread_count(threads), bytes_};
    method.stack = stack;
    method.run = [this, &method, stack, uploader = Uploader(device_, {strategy, threads})]() mutable {
      stack.mark_all_changed();
      method.reports.push_back(uploader.upload(stack, volume_).report());
    };
  }

  void add_in_place(MemoryKind kind, const Stack& stack) {
    if (registrations_.emplace_back(device_, stack).pageable_slices() > 0) {
      throw Error(
          "the slices could not be registered; raise the limit on locked memory, or leave out --memory registered");
    }
    for (const Strategy strategy : {Strategy::gather, Strategy::batch, Strategy::automatic}) {
      if (strategy != Strategy::batch || stack.voxel_type() != VoxelType::rgb8)
        add(strategy, kind, settings_.threads.front(), stack);
    }
  }

  void verify(const Method& method) {
    const Stack& stack = method.stack.value();
    const Extent extent = stack.extent();
    const std::size_t bytes = slice_bytes(stack);
    const std::vector<std::byte> poison(bytes, std::byte{0xA5});
    uploader_
        .upload(Stack::borrow(std::vector<Slice>(extent.depth, {poison.data()}), stack.voxel_type(),
                              {extent.width, extent.height}),
                volume_)
        .wait();
    method.run();

    const Snapshot snapshot = stack.snapshot();
    const int group = static_cast<int>(std::clamp<std::size_t>((32 << 20) / bytes, 1, extent.depth));
    const std::shared_ptr<void> memory = allocate_pinned(device_, group * bytes);
    const std::span found(static_cast<std::byte*>(memory.get()), group * bytes);
    for (int first = 0; first < extent.depth; first += group) {
      const int count = std::min(group, extent.depth - first);
      volume_.download(first, count, found.first(count * bytes));
      detail::parallel_for(count, [&](std::size_t i) {
        if (std::memcmp(&found[i * bytes], snapshot.slices()[first + i].data, bytes) == 0) return;
        throw Error(fmt::format("{} left wrong voxels in slice {}; please report this", method.row.method, first + i));
      });
    }
  }

  const UploadSettings& settings_;
  Device device_ = Device::open();
  Uploader uploader_{device_, {Strategy::ring}};
  DeviceVolume volume_;
  std::uint64_t bytes_ = 0;
  std::vector<Registration> registrations_;
  std::deque<Method> methods_;
};

}  // namespace

std::string_view to_string(MemoryKind kind) { return memory_names.of(kind); }
std::string_view to_string(Content content) { return content_names.of(content); }
MemoryKind parse_memory_kind(std::string_view name) { return memory_names.parse(name); }
Content parse_content(std::string_view name) { return content_names.parse(name); }

UploadCase measure_upload(const Stack& scan, Workload workload, const UploadSettings& settings) {
  workload.type = workload.type.value_or(scan.voxel_type());
  return {workload, Trial(scan, workload, settings).run()};
}

}  // namespace lamina::bench
