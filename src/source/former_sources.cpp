#include "source/former_sources.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "net/url.h"
#include "source/files/shelves.h"
#include "source/source.h"

namespace headgate {
namespace {

/// Such a definition is named as the source was, with `@` and the hash of its table and server.
constexpr std::string_view former_kind = "former source";

Result<TableName> table_of(const Definition& source) {
  return TableName::parse(HG_TRY(HG_TRY(Settings::of(source)).required_text("table")));
}

/// Copies are recorded by whole paths, so any folder of a server reaches them all.
Result<std::string> former_name_of(const Definition& source) {
  const std::string url = HG_TRY(HG_TRY(Settings::of(source)).required_text("url"));
  std::string server = url.contains("${") ? url : "";
  if (const auto parts = parse_url(url)) server = parts->scheme + parts->authority();
  return fmt::format("{}@{}", source.name,
                     hash_block(HG_TRY(table_of(source)).full() + server).hex());
}

Definition as_it_was(Definition former) {
  former.kind = source_kind().name;
  former.name.erase(former.name.rfind('@'));
  return former;
}

Result<bool> has_copies(Catalog& catalog, const Definition& source) {
  return Shelves::has_copies(catalog, source.kind + '/' + source.name);
}

}  // namespace

Status keep_former_sources(const Home& home, const std::vector<Definition>& wanted) {
  Catalog& catalog = home.catalog();
  std::vector<std::string> present;
  present.reserve(wanted.size());
  for (const Definition& source : wanted) present.push_back(HG_TRY(former_name_of(source)));

  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  for (const Definition& former : HG_TRY(list_definitions(catalog, former_kind))) {
    if (std::ranges::contains(present, former.name) ||
        !HG_TRY(has_copies(catalog, as_it_was(former)))) {
      HG_TRY(remove_definition(transaction, former_kind, former.name));
    }
  }
  for (Definition& source : HG_TRY(list_definitions(catalog, source_kind().name))) {
    if (!HG_TRY(has_copies(catalog, source))) continue;
    source.name = HG_TRY(former_name_of(source));
    source.kind = former_kind;
    if (!std::ranges::contains(present, source.name)) HG_TRY(put_definition(transaction, source));
  }
  return transaction.commit();
}

Result<std::vector<Definition>> sources_with_copies(Catalog& catalog, const TableName& table) {
  std::vector<Definition> all = HG_TRY(list_definitions(catalog, source_kind().name));
  std::ranges::transform(HG_TRY(list_definitions(catalog, former_kind)), std::back_inserter(all),
                         as_it_was);
  std::vector<Definition> sources;
  for (Definition& source : all) {
    if (HG_TRY(table_of(source)) == table && HG_TRY(has_copies(catalog, source))) {
      sources.push_back(std::move(source));
    }
  }
  return sources;
}

}  // namespace headgate
