#pragma once

// Include this before Highway. It leaves out the instruction sets whose vectors have no fixed size, and those that
// would only repeat another's code: SSSE3, and the later kinds of AVX-512, whose bits lie below that of HWY_AVX3.
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
