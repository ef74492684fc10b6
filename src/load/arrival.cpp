#include "load/arrival.h"

#include <fmt/format.h>

#include <set>

#include "catalog/home.h"
#include "storage/files.h"
#include "value/text.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::size_t stamp_length = std::string_view("YYYYMMDDTHHMMSSZ").size();

std::optional<Micros> parse_stamp(std::string_view text) {
  if (text.size() != stamp_length || text[8] != 'T' || text.back() != 'Z') return std::nullopt;
  const auto timestamp = parse_timestamp(
      fmt::format("{}-{}-{}T{}:{}:{}Z", text.substr(0, 4), text.substr(4, 2), text.substr(6, 2),
                  text.substr(9, 2), text.substr(11, 2), text.substr(13, 2)));
  return timestamp.transform(&Timestamp::utc_micros);
}

Arrival opened_by_name(FileSystem& files, const std::string& name) {
  return {.name = name, .open = [&files, name] { return files.open(name); }};
}

Result<Arrival> file_arrival(FileSystem& files, const std::string& name) {
  Arrival arrival = opened_by_name(files, name);
  arrival.path = HG_TRY(files.canonical(name));
  return arrival;
}

/// `visited` ends the loops that links can make.
Status add_folder(FileSystem& files, const std::string& folder, std::set<std::string>& visited,
                  std::vector<Arrival>& arrivals) {
  const auto ignore = [&](const std::string& name, std::string_view reason) {
    arrivals.push_back({.name = name, .ignored_because = std::string(reason)});
    return Status();
  };
  if (!visited.insert(HG_TRY(files.canonical(folder))).second) {
    return ignore(folder, "It leads to a folder that has been read already.");
  }
  if (HG_TRY(files.kind_of(join_path(folder, catalog_file_name)))) {
    return ignore(folder, "It is a Headgate home.");
  }
  for (const FolderEntry& entry : HG_TRY(files.list(folder))) {
    const std::string path = join_path(folder, entry.name);
    if (entry.name.starts_with('.')) {
      HG_TRY(ignore(path, "It is hidden. Name it if it holds rows."));
    } else if (entry.kind == EntryKind::folder) {
      HG_TRY(add_folder(files, path, visited, arrivals));
    } else if (entry.kind == EntryKind::file) {
      arrivals.push_back(HG_TRY(file_arrival(files, path)));
      arrivals.back().found_in_folder = true;
    } else {
      HG_TRY(ignore(path, "It is neither a file nor a folder."));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Arrival>> local_arrivals(FileSystem& files, std::span<const std::string> paths) {
  std::vector<Arrival> arrivals;
  for (const std::string& path : paths) {
    if (path == "-") {
      arrivals.push_back({.name = path, .open = standard_input});
      continue;
    }
    const auto kind = HG_TRY(files.kind_of(path));
    if (!kind) {
      return fail(Errc::not_found, fmt::format("there is no file or folder {}. Nothing was read.",
                                               printable(path, 1000)));
    }
    if (kind == EntryKind::folder) {
      std::set<std::string> visited;
      HG_TRY(add_folder(files, path, visited, arrivals));
    } else if (kind == EntryKind::file) {
      arrivals.push_back(HG_TRY(file_arrival(files, path)));
    } else {
      arrivals.push_back(opened_by_name(files, path));
    }
  }
  return arrivals;
}

std::optional<Micros> stamp_in_name(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  for (std::size_t at = name.rfind('_'); at != std::string_view::npos; at = name.rfind('_')) {
    if (const auto stamp = parse_stamp(name.substr(at + 1, stamp_length))) return stamp;
    name = name.substr(0, at);
  }
  return std::nullopt;
}

Result<Micros> parse_load_time(std::string_view text) {
  if (const auto stamp = parse_stamp(text)) return *stamp;
  const auto timestamp = parse_timestamp(text);
  if (timestamp && timestamp->time.offset) return timestamp->utc_micros();
  return fail(Errc::usage, fmt::format("{} is not a time with an offset. Write it as "
                                       "2024-01-31T09:00:00Z or 20240131T090000Z.",
                                       enquote(text)));
}

}  // namespace headgate
