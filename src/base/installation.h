#pragma once

#include <filesystem>

namespace headgate {

/// The folder whose `lib` our libraries were loaded from, wherever that has been moved: a conda
/// environment, or an unpacked archive.
[[nodiscard]] std::filesystem::path installation_folder();

}  // namespace headgate
