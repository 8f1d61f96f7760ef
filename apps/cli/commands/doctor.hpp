#pragma once

namespace lamina::cli {

void run_doctor();

}  // namespace lamina::cli
