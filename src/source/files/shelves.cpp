#include "source/files/shelves.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "catalog/states.h"
#include "source/files/local_place.h"
#include "source/files/words.h"
#include "storage/files.h"

namespace headgate {
namespace {

// Copies are recorded by the hour in which they were made, so that a sweep reads only what is due.
constexpr std::string_view hours_prefix = "copies/";
constexpr std::string_view copy_prefix = "copy/";

constexpr Micros all_time = std::numeric_limits<Micros>::max();
constexpr int name_attempts_max = 100;
constexpr std::size_t name_bytes_max = 255;

std::string hour_of(Micros time) {
  return fmt::format("{:08}", time / micros_in_hour);
}

std::string key_of(LoadId load, Micros time) {
  return fmt::format("{}{}/{}", copy_prefix, hour_of(time), load);
}

}  // namespace

Fate fate_of(LoadStatus status) {
  if (has_landed(status) || status == LoadStatus::duplicate) return Fate::landed;
  return status == LoadStatus::failed || status == LoadStatus::held ? Fate::faulty : Fate::undone;
}

bool Shelves::takes(Fate fate) const {
  if (fate == Fate::landed) return rules_.deletes || !rules_.processed.empty();
  return fate == Fate::faulty && !rules_.errors.empty();
}

bool Shelves::covers(std::string_view path) const {
  const auto lies_on = [&](const std::string& shelf) {
    return !shelf.empty() && path_within(place_->root(), shelf) &&
           (path == shelf || path_within(shelf, path));
  };
  return lies_on(rules_.processed) || lies_on(rules_.errors);
}

std::string Shelves::path_for(std::string_view name, LoadId load, Fate fate, int attempt) const {
  const std::string& shelf = fate == Fate::landed ? rules_.processed : rules_.errors;
  if (attempt == 0) return join_path(shelf, name);
  // In front, so that the stamp and the extension still end the name.
  const std::string mark =
      attempt == 1 ? fmt::format("{}-", load) : fmt::format("{}-{}-", load, attempt);
  std::string_view own = last_part(name);
  name.remove_suffix(own.size());
  own.remove_prefix(own.size() - std::min(own.size(), name_bytes_max - mark.size()));
  return join_path(shelf, fmt::format("{}{}{}", name, mark, own));
}

Result<std::string> Shelves::under_free_name(
    std::string_view name, LoadId load, Fate fate,
    const std::function<Status(const std::string& to)>& store) const {
  for (int attempt = 0;; ++attempt) {
    std::string to = path_for(name, load, fate, attempt);
    Status stored = store(to);
    if (stored) return to;
    if (stored.error().code != Errc::refused || attempt == name_attempts_max) {
      return std::unexpected(std::move(stored).error());
    }
  }
}

Result<std::optional<std::string>> Shelves::put_away(const PlacedFile& file, std::string_view name,
                                                     LoadId load, Fate fate) const {
  if (fate == Fate::landed && rules_.deletes) {
    HG_TRY(place_->remove(file));
    return std::nullopt;
  }
  return under_free_name(name, load, fate,
                         [&](const std::string& to) { return place_->move(file, to); });
}

Result<std::optional<std::string>> Shelves::whereabouts(std::string_view name, LoadId load,
                                                        Fate fate, std::uint64_t size) const {
  if (!takes(fate) || (fate == Fate::landed && rules_.deletes)) return std::nullopt;
  for (const int attempt : {1, 0}) {
    const auto file = HG_TRY(place_->find(path_for(name, load, fate, attempt)));
    if (file && file->size == size) return file->path;
  }
  return std::nullopt;
}

Status Shelves::record(Transaction& transaction, const ShelvedFile& copy) const {
  const std::string_view path = path_within(rules_.base, copy.path).value_or(copy.path);
  HG_TRY(put_state(transaction, owner_, std::string(hours_prefix) + hour_of(copy.time), ""));
  return put_state(transaction, owner_, key_of(copy.load, copy.time),
                   fmt::format("{} {} {} {}", copy.load, copy.time, copy.size, path));
}

Status Shelves::adopt(const Home& home, const LoadRecord& load, const std::string& path) const {
  const Fate fate = fate_of(load.status);
  if (!takes(fate) || HG_TRY(find_state(home.catalog(), owner_, key_of(load.id, load.arrived)))) {
    return {};
  }
  std::optional<std::string> kept;
  std::uint64_t size = load.bytes;
  if (const auto input = home.files().open(path)) {
    size = (*input)->size().value_or(0);
    kept = HG_TRY(under_free_name(load.path, load.id, fate, [&](const std::string& to) -> Status {
      return HG_TRY(put_by_renaming(*place_, path, to)) ? Status() : place_->put(to, **input);
    }));
  } else if (input.error().code == Errc::not_found) {
    kept = HG_TRY(whereabouts(load.path, load.id, fate, size));
  } else {
    return std::unexpected(input.error());
  }
  if (!kept) return {};
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog(), Durability::unsynced));
  HG_TRY(record(transaction, {.load = load.id, .time = load.arrived, .size = size, .path = *kept}));
  return transaction.commit();
}

Status Shelves::expire(const Home& home) {
  const Micros now = home.clock().now();
  if (!rules_.retention || now < next_expiry_) return {};
  next_expiry_ = now + std::min(*rules_.retention / 4, micros_in_hour);
  return sweep(home, now - *rules_.retention,
               [](const ShelvedFile&, const PlacedFile&) { return true; });
}

Result<std::vector<std::string>> Shelves::remove_if(const Home& home, const CopyTest& test) const {
  std::vector<std::string> removed;
  HG_TRY(
      sweep(home, all_time, [&](const ShelvedFile& copy, const PlacedFile& file) -> Result<bool> {
        const bool goes = HG_TRY(test(copy, file));
        if (goes) removed.push_back(copy.path);
        return goes;
      }));
  return removed;
}

Result<bool> Shelves::has_copies(Catalog& catalog, std::string_view owner) {
  return !HG_TRY(list_states(catalog, owner, hours_prefix)).empty();
}

Status Shelves::sweep(const Home& home, Micros until, const CopyTest& test) const {
  const auto hours = HG_TRY(list_states(home.catalog(), owner_, hours_prefix));
  for (const std::string& key : hours | std::views::keys) {
    const std::string hour = key.substr(hours_prefix.size());
    if (Words(hour).number() > until / micros_in_hour) break;
    HG_TRY(sweep_hour(home, hour, until, test));
  }
  return {};
}

Status Shelves::sweep_hour(const Home& home, const std::string& hour, Micros until,
                           const CopyTest& test) const {
  const std::string prefix = fmt::format("{}{}/", copy_prefix, hour);
  const auto copies = HG_TRY(list_states(home.catalog(), owner_, prefix));
  std::vector<std::string_view> gone;
  for (const auto& [key, value] : copies) {
    Words words(value);
    const ShelvedFile copy{.load = words.number(),
                           .time = words.number(),
                           .size = static_cast<std::uint64_t>(words.number()),
                           .path = join_path(rules_.base, words.rest())};
    if (copy.time > until) continue;
    // With another size, it is someone else's file under the same name.
    if (const auto file = HG_TRY(place_->find(copy.path)); file && file->size == copy.size) {
      if (!HG_TRY(test(copy, *file))) continue;
      HG_TRY(place_->remove(*file));
    } else if (until == all_time) {
      continue;  // It may lie on a server that the source had before, which is searched next.
    }
    gone.push_back(key);
  }
  if (gone.empty()) return {};
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog(), Durability::unsynced));
  for (const std::string_view key : gone) HG_TRY(remove_state(transaction, owner_, key));
  if (gone.size() == copies.size() && HG_TRY(list_states(home.catalog(), owner_, prefix)).empty()) {
    HG_TRY(remove_state(transaction, owner_, std::string(hours_prefix) + hour));
  }
  return transaction.commit();
}

}  // namespace headgate
