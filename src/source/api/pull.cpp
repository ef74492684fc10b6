#include "source/api/pull.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "catalog/erasures.h"
#include "decode/reread.h"
#include "source/added_fields.h"
#include "value/text.h"

namespace headgate {
namespace {

Result<std::string> with_params(const std::string& url, NamedValues params) {
  for (auto& [name, value] : params) value = HG_TRY(expand_variables(value));
  return with_query(url, params);
}

std::unexpected<Error> refusal(const HttpReply& reply) {
  std::string_view remedy;
  if (reply.status == 401 || reply.status == 403) remedy = " Check `auth`.";
  return fail(reply.is_transient() ? Errc::unavailable : Errc::refused,
              fmt::format("the API answered {} {}.{}", reply.status,
                          enquote(redact(reply.body.substr(0, 4096))), remedy));
}

/// A record that is rejected may have a key that cannot be read.
bool may_hold_erased(const Pull::Target& target, const ErasedKeys& erased, const Page& page) {
  std::vector<std::string_view> records;
  for (const JsonNode* record : page.records()) records.push_back(record->raw());
  Decoded decoded(*target.table.contract);
  return !reread(*target.table.contract, {}, records, decoded) || decoded.rejects.size() > 0 ||
         erased.remove_rows(decoded) > 0;
}

}  // namespace

Pull::Target::Target(const Home& home, Table to, const std::string& job, std::string url)
    : table(std::move(to)),
      name(std::move(url)),
      records(home, table.id, job),
      archive(home, table.id, job, archive_extension) {}

Status Pull::prepare() {
  const std::string base = context_.client.base().text();
  HG_TRY(add_target(context_.entry.table, base));
  for (const ChildEndpoint& child : context_.settings.children) {
    if (child.table) HG_TRY(add_target(*child.table, child.endpoint.url));
  }
  return {};
}

bool Pull::has_whole_sample() const {
  return context_.sample_records && targets_.front().records.count() >= *context_.sample_records;
}

/// Any parameter may be a key, so the URL keeps only those that say which page it is.
Status Pull::archive(const Walk& walk, const std::string& url, const HttpReply& reply,
                     bool shows_query) const {
  const auto& incremental = context_.settings.incremental;
  NamedValues query = shows_query ? decode_query(HG_TRY(parse_url(url)).query) : NamedValues();
  std::erase_if(query, [&](const auto& parameter) {
    return parameter.first != walk.endpoint.paging.param &&
           (!incremental || parameter.first != incremental->param);
  });
  const std::optional<std::string> cleaned = context_.client.without_keys(reply.body);
  return archive_reply(walk.target.archive, with_query(url.substr(0, url.find('?')), query),
                       reply.status, cleaned ? *cleaned : reply.body);
}

Status Pull::add_target(const TableName& name, const std::string& url) {
  Catalog& catalog = context_.home.catalog();
  const ApiSettings& settings = context_.settings;
  const bool knows_repeats = targets_.empty() && settings.incremental;
  Target& target = targets_.emplace_back(context_.home, HG_TRY(get_table(catalog, name)),
                                         context_.entry.job, shown_url(url));
  if (!settings.replaces && !knows_repeats && target.table.contract->primary_key.empty()) {
    return fail(Errc::usage, fmt::format("{} has no primaryKey, so records that are pulled again "
                                         "would be doubled. Give it one.",
                                         name.brief()));
  }
  target.erasure_count = HG_TRY(list_erasures(catalog, target.table.id)).size();
  if (target.erasure_count > 0) target.erased = HG_TRY(ErasedKeys::read(catalog, target.table));
  if (context_.sample_records) return {};
  return sweep_pull_files(context_.home, target.table.id, context_.entry.job, settings.archive_for);
}

Status Pull::read(Cursor* cursor) {
  Status outcome = read_parents(cursor);
  for (Target& target : targets_) {
    HG_TRY(target.archive.close());
    // An erasure made meanwhile may have come before the file.
    if (HG_TRY(list_erasures(context_.home.catalog(), target.table.id)).size() !=
        target.erasure_count) {
      HG_TRY(target.archive.remove());
    }
  }
  return outcome;
}

Status Pull::read_parents(Cursor* cursor) {
  const ApiSettings& settings = context_.settings;
  std::string url = HG_TRY(with_params(context_.client.base().text(), settings.endpoint.params));
  if (cursor != nullptr && settings.incremental) {
    if (const auto& since = cursor->since()) {
      url = with_query(url, {{settings.incremental->param, since->written}});
    }
  }
  Target& target = targets_.front();
  return walk({.endpoint = settings.endpoint, .url = url, .target = target},
              [&](const JsonNode& record, bool is_withheld) -> Status {
                if (has_whole_sample()) return {};
                if (cursor != nullptr && !HG_TRY(cursor->take(record))) return {};
                if (settings.children.empty() || record.kind != JsonKind::object) {
                  return target.records.add(record.raw());
                }
                return take_parent(record, is_withheld);
              });
}

Status Pull::take_parent(const JsonNode& record, bool is_withheld) {
  NamedValues arrays;
  auto table = targets_.begin();
  for (const ChildEndpoint& child : context_.settings.children) {
    if (child.table && context_.sample_records) continue;
    if (!child.table && record.find(child.into) != nullptr) {
      return fail(Errc::usage, fmt::format("a record has a field {} already. Give `into` another.",
                                           enquote(child.into)));
    }
    NamedValues inherited;
    for (const auto& [name, place] : child.parent_fields) {
      if (const JsonNode* value = place.in(record)) inherited.emplace_back(name, value->raw());
    }
    Target& target = child.table ? *++table : targets_.front();
    std::string items;
    HG_TRY(walk({.endpoint = child.endpoint,
                 .url = HG_TRY(child_url(child.endpoint, record)),
                 .target = target,
                 .may_be_missing = child.may_be_missing,
                 .is_withheld = is_withheld},
                [&](const JsonNode& item, bool /*is_withheld*/) -> Status {
                  const std::string text = with_added_fields(item, inherited);
                  if (child.table) return target.records.add(text);
                  items.append(items.empty() ? "" : ",").append(text);
                  if (items.size() <= record_bytes_max) return {};
                  return fail(Errc::bad_input,
                              "with these items, their parent is past the limit "
                              "of 16 MiB. Give them a table of their own.");
                }));
    if (!child.table) arrays.emplace_back(child.into, '[' + items + ']');
  }
  return targets_.front().records.add(with_added_fields(record, arrays));
}

/// Each `{field}` stays one segment or value, whatever the parent has there.
Result<std::string> Pull::child_url(const Endpoint& child, const JsonNode& parent) const {
  const auto fill_in = [&](const std::string& written, bool encodes) -> Result<std::string> {
    std::string text = HG_TRY(expand_variables(written));
    for (std::size_t at = text.find('{'); text.find('}', at) != std::string::npos;
         at = text.find('{', at)) {
      const std::string field = text.substr(at + 1, text.find('}', at) - at - 1);
      auto value = JsonPlace::of(field).text_in(parent);
      if (!value || value == "." || value == "..") {
        return fail(Errc::bad_input, fmt::format("a record has no {} that could stand in {}.",
                                                 enquote(field), shown_url(child.url)));
      }
      if (encodes && field.size() + 2 != text.size()) value = percent_encode(*value);
      text.replace(at, field.size() + 2, *value);
      at += value->size();
    }
    return text;
  };
  const std::string url =
      HG_TRY(resolve_url(context_.client.base().text(), HG_TRY(fill_in(child.url, true))));
  NamedValues params = child.params;
  for (auto& [name, value] : params) value = HG_TRY(fill_in(value, false));
  return with_query(url, params);
}

Status Pull::walk(const Walk& walk, const RecordSink& sink) {
  Pager pager(walk.endpoint.paging, walk.url);
  Page page;
  for (std::uint64_t number = 1; pager.url(); ++number) {
    if (Status taken = take_page(walk, pager, page, sink); !taken) {
      return std::unexpected(
          std::move(taken).error().in(fmt::format("{}, page {}", shown_url(walk.url), number)));
    }
    if (has_whole_sample()) break;
  }
  return {};
}

Status Pull::take_page(const Walk& walk, Pager& pager, Page& page, const RecordSink& sink) {
  const std::string url = pager.url().value_or("");
  const HttpReply reply =
      HG_TRY(context_.client.send(context_.home, walk.endpoint, url, context_.stop));
  Target& target = walk.target;
  const bool archives =
      context_.settings.archive_for > 0 && !context_.sample_records && !walk.is_withheld;
  // The replies of a child without a table hold no keys; they share their parent's fate.
  const bool may_have_keys = target.erased && (&walk.endpoint == &context_.settings.endpoint ||
                                               &target != &targets_.front());
  if (archives && !may_have_keys) HG_TRY(archive(walk, url, reply, true));
  const bool is_missing = reply.status == 404 && walk.may_be_missing && pager.is_at_first();
  if (!reply.is_success() && !is_missing) return refusal(reply);
  HG_TRY(page.parse(walk.endpoint, reply));

  const bool has_keys = may_have_keys && may_hold_erased(target, *target.erased, page);
  if (archives && may_have_keys && !has_keys) HG_TRY(archive(walk, url, reply, false));
  for (const JsonNode* record : page.records()) HG_TRY(sink(*record, has_keys));
  return pager.advance(reply, page);
}

}  // namespace headgate
