#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/upload_report.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace lamina::bench {

enum class MemoryKind : std::uint8_t { pageable, registered, pinned };

[[nodiscard]] std::string_view to_string(MemoryKind kind);
[[nodiscard]] std::string_view to_string(Content content);
[[nodiscard]] MemoryKind parse_memory_kind(std::string_view name);
[[nodiscard]] Content parse_content(std::string_view name);

struct UploadSettings {
  std::vector<MemoryKind> memory{MemoryKind::pageable, MemoryKind::registered};
  /// 0 for all cores.
  std::vector<int> threads{0};
  /// Whether to run the usual ways, which take most of the time.
  bool peers = true;
  int rounds = 0;
};

/// One way to send the stack, and how it did. Every one was read back and compared.
struct UploadRow {
  std::string method;
  MemoryKind memory = MemoryKind::pageable;
  /// The limit that it was given; 0 for what is not Lamina.
  int threads = 0;
  std::uint64_t bytes = 0;
  Timing timing;
  /// Of a typical run of Lamina.
  std::optional<UploadReport> report;
};

struct UploadCase {
  Workload workload;
  /// The wire comes first.
  std::vector<UploadRow> rows;
};

/// Throws `Error` if a method leaves a wrong voxel.
[[nodiscard]] UploadCase measure_upload(const Stack& scan, Workload workload, const UploadSettings& settings);

[[nodiscard]] std::string upload_table(const std::vector<UploadCase>& cases);
[[nodiscard]] std::string upload_json(const std::vector<UploadCase>& cases);

}  // namespace lamina::bench
