#include "service/reports.h"

#include <fmt/format.h>

#include "catalog/audit.h"
#include "catalog/snapshot.h"
#include "catalog/tables.h"
#include "catalog/tokens.h"
#include "load/alter.h"
#include "load/undo.h"

namespace headgate {
namespace {

Cell text_or_null(std::string_view text) {
  return text.empty() ? Cell() : text_cell(text);
}

Fields extended(Fields fields, const Fields& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

}  // namespace

Fields load_fields(const LoadRecord& load) {
  Fields fields = {
      {"load", number_cell(load.id)},           {"table", text_cell(load.table_name)},
      {"file", text_cell(load.file)},           {"status", text_cell(name_of(load.status))},
      {"read", number_cell(load.read)},         {"loaded", number_cell(load.loaded)},
      {"rejected", number_cell(load.rejected)}, {"superseded", number_cell(load.superseded)},
      {"message", text_cell(load.message)}};
  if (!load.sender.empty()) fields.emplace_back("sender", text_cell(load.sender));
  return fields;
}

Fields detailed_load_fields(const LoadRecord& load) {
  return extended(load_fields(load),
                  {{"arrived", time_cell(load.arrived)},
                   {"bytes", number_cell(load.bytes)},
                   {"source", text_cell(load.source)},
                   {"layout", load.layout.empty() ? Cell() : json_cell(load.layout)}});
}

Fields outcome_fields(const LoadOutcome& outcome) {
  return extended(load_fields(outcome.record),
                  {{"reject_groups", json_cell(Json(to_json(outcome.reject_groups)).text())}});
}

Fields undo_fields(const UndoReport& report) {
  return extended(load_fields(report.record),
                  {{"rows_removed", number_cell(report.rows_removed)},
                   {"rows_restored", number_cell(report.rows_restored)},
                   {"rejects_removed", number_cell(report.rejects_removed)},
                   {"rejects_reopened", number_cell(report.rejects_reopened)}});
}

Fields reject_fields(const Reject& reject) {
  return {{"load", number_cell(reject.load)},  {"file", text_cell(reject.file)},
          {"line", number_cell(reject.line)},  {"column", text_or_null(reject.column)},
          {"rule", text_cell(reject.rule)},    {"message", text_cell(reject.message)},
          {"record", text_cell(reject.record)}};
}

std::vector<Json> to_json(const std::vector<RejectGroup>& groups) {
  std::vector<Json> list;
  for (const RejectGroup& group : groups) {
    std::vector<Json> examples;
    examples.reserve(group.examples.size());
    for (const Reject& reject : group.examples) examples.push_back(to_json(reject_fields(reject)));
    list.push_back(to_json(Fields{{"column", text_or_null(group.column)},
                                  {"rule", text_cell(group.rule)},
                                  {"count", number_cell(group.count)},
                                  {"examples", json_cell(Json(examples).text())}}));
  }
  return list;
}

Fields table_fields(const Table& table, const Snapshot& snapshot, bool is_view) {
  const bool is_child = table.contract && table.contract->is_child;
  std::vector<std::string> key;
  if (table.contract) {
    for (const std::size_t column : table.contract->primary_key) {
      key.push_back(table.contract->columns[column].name);
    }
  }
  std::uint64_t bytes = 0;
  std::uint64_t index_bytes = 0;
  for (const FileRecord& file : snapshot.files) {
    bytes += file.bytes;
    index_bytes += file.index_bytes;
  }
  return {{"table", text_cell(table.name.full())},
          {"rows", number_cell(snapshot.live_rows())},
          {"rejects", number_cell(snapshot.live_rows(FileKind::rejects))},
          {"columns", number_cell(table.field_ids.size())},
          {"key", list_cell(key)},
          {"version", number_cell(table.contract_version)},
          {"files", number_cell(snapshot.files.size())},
          {"bytes", number_cell(bytes)},
          {"index_bytes", number_cell(index_bytes)},
          {"kind", text_cell(is_child  ? "child"
                             : is_view ? "view"
                                       : "table")}};
}

Fields alter_fields(const Table& table, const AlterReport& report) {
  return {{"table", text_cell(table.name.full())},
          {"applied", boolean_cell(report.is_applied)},
          {"version", number_cell(report.contract_version)},
          {"breaking", boolean_cell(report.is_breaking)},
          {"changes", list_cell(report.changes)},
          {"refusals", list_cell(report.refusals)},
          {"rows_breaking", number_cell(report.rows_breaking)},
          {"rows_filled", number_cell(report.rows_filled)}};
}

Fields new_token_fields(const NewToken& made) {
  return {{"token", text_cell(made.token)},
          {"id", number_cell(made.record.id)},
          {"app", text_cell(made.record.app)},
          {"expires", time_cell(made.record.expires)}};
}

Fields token_fields(const TokenRecord& token, Micros now) {
  const std::string_view unrevoked = token.expires <= now ? "expired" : "valid";
  return {{"id", number_cell(token.id)},
          {"app", text_cell(token.app)},
          {"status", text_cell(token.revoked ? "revoked" : unrevoked)},
          {"created", time_cell(token.created)},
          {"expires", time_cell(token.expires)}};
}

Fields grant_fields(const Grant& grant) {
  return {{"app", text_cell(grant.app)},
          {"right", text_cell(name_of(grant.right))},
          {"table", text_cell(grant.tables.text())}};
}

Fields audit_fields(const AuditEntry& entry) {
  return {{"time", time_cell(entry.time)},       {"app", text_cell(entry.app)},
          {"from", text_cell(entry.from)},       {"action", text_cell(entry.action)},
          {"outcome", text_cell(entry.outcome)}, {"subject", text_cell(entry.subject)}};
}

std::string token_text(const TokenRecord& token) {
  return fmt::format("token {} of {}", token.id, token.app);
}

std::string grant_text(const Grant& grant) {
  return fmt::format("{} {} {}", name_of(grant.right), grant.tables.text(), grant.app);
}

}  // namespace headgate
