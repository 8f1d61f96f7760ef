#pragma once

#include <stop_token>

#include "lamina.h"

namespace lamina::c {

/// The token of a `lamina_stop`, or of none, for the length of one call.
class StopScope {
 public:
  explicit StopScope(const lamina_stop* stop);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  std::stop_token token;

 private:
  bool is_watching_ = false;
};

}  // namespace lamina::c
