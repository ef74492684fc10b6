#include "service/kept_copies.h"

#include <fmt/format.h>

#include "base/secrets.h"
#include "cqube/shelves.h"
#include "service/drop_folder.h"
#include "source/files/erased_copies.h"
#include "source/files/file_source.h"
#include "source/former_sources.h"

namespace headgate {

Result<ErasedCopies> erase_kept_copies(const Home& home, const Table& table,
                                       std::span<const std::string> key, std::size_t workers) {
  ErasedCopies erased;
  const auto search = [&](const std::string& job, Result<std::unique_ptr<Source>> made) {
    const Status searched = [&]() -> Status {
      const std::unique_ptr<Source> source = HG_TRY(std::move(made));
      auto* files = dynamic_cast<FileSource*>(source.get());
      if (files == nullptr) return {};  // It did once, and is also searched as it was then.
      const Shelves& shelves = *HG_TRY(files->shelves());
      for (std::string& path : HG_TRY(erase_copies(home, table, shelves, key, workers))) {
        erased.removed.push_back(std::move(path));
      }
      return {};
    }();
    if (searched) return;
    erased.unreached.push_back(
        fmt::format("The files that {} has put away: {} Erase again once that is put right.", job,
                    redact(searched.error().message)));
  };

  Catalog& catalog = home.catalog();
  for (const DropFolder& folder : HG_TRY(list_drop_folders(catalog, true))) {
    if (folder.table == table.name) search(folder.source(), folder.open(home));
  }
  for (const Definition& definition : HG_TRY(sources_with_copies(catalog, table.name))) {
    search(definition.kind + '/' + definition.name, make_source(definition));
  }
  if (auto copies = HG_TRY(cqube::describe_copies(home, table.name))) {
    erased.unreached.push_back(*std::move(copies));
  }
  return erased;
}

}  // namespace headgate
