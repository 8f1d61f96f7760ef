#pragma once

namespace lamina::test {

/// Makes the `new` throw that comes after `count` more have passed, on whichever thread; -1 for none. Returns whether
/// the last such failure was still to come.
bool fail_new_after(int count);

}  // namespace lamina::test
