#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "engine.hpp"
#include "lamina/upload_report.hpp"
#include "planner.hpp"
#include "volume_state.hpp"

namespace lamina::detail {

/// One upload, from its plan to its end. A `Ticket` owns it.
class UploadJob final : JobQueue::Job {
 public:
  /// Plans the upload and queues it. It writes only after `after`, if that is given.
  [[nodiscard]] static std::unique_ptr<UploadJob> start(std::shared_ptr<Engine> engine, const Device& device,
                                                        const UploadOptions& options, const Snapshot& snapshot,
                                                        std::shared_ptr<VolumeState> volume, const SharedEvent& after);
  UploadJob(const UploadJob&) = delete;
  UploadJob& operator=(const UploadJob&) = delete;
  ~UploadJob();

  // These are `Ticket`'s members.
  void wait_source_free();
  void wait();
  [[nodiscard]] bool is_ready();
  void enqueue_wait(CudaStream stream);
  void protect_until_done(CudaStream stream) const;
  [[nodiscard]] const VolumeTexture& texture() const { return texture_; }
  [[nodiscard]] std::function<UploadReport()> deferred_report();

 private:
  UploadJob(std::shared_ptr<Engine> engine, std::shared_ptr<VolumeState> volume)
      : engine_(std::move(engine)), volume_(std::move(volume)) {}

  void plan(const Device& device, const UploadOptions& options, const Snapshot& snapshot);
  void send();
  bool submit() noexcept override;
  [[nodiscard]] bool has_ended() noexcept override;
  void wait_until_ended() noexcept override;

  std::shared_ptr<Engine> engine_;
  std::shared_ptr<VolumeState> volume_;
  VolumeUpdate update_;
  VolumeTexture texture_;
  Plan plan_;
  std::vector<Source> sources_;  // the pinned ones first
  std::size_t pinned_count_ = 0;
  std::vector<SharedEvent> fences_;
  UploadReport report_;
  bool queued_ = false;

  // Written by `submit`, and read only after it.
  SharedEvent began_;
  SharedEvent ready_;
  std::exception_ptr failure_;
};

}  // namespace lamina::detail
