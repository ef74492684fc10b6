#pragma once

// Commits are whole or absent, so a process that cannot go on may end at any point.

namespace headgate {

/// Says so, and exits with status 1.
[[noreturn]] void end_for_lack_of_memory();

/// For std::set_terminate(). Anything but a lack of memory is a bug of ours.
[[noreturn]] void end_on_exception();

}  // namespace headgate
