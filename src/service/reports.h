#pragma once

#include <vector>

#include "service/fields.h"

// What commands print with --json, and routes reply.

namespace headgate {

struct AlterReport;
struct AuditEntry;
struct Grant;
struct LoadOutcome;
struct LoadRecord;
struct NewToken;
struct Reject;
struct RejectGroup;
struct Snapshot;
struct Table;
struct TokenRecord;
struct UndoReport;

[[nodiscard]] Fields load_fields(const LoadRecord& load);
/// The same with its arrival, size, source and layout.
[[nodiscard]] Fields detailed_load_fields(const LoadRecord& load);
/// The same with its rejects by cause.
[[nodiscard]] Fields outcome_fields(const LoadOutcome& outcome);
[[nodiscard]] Fields undo_fields(const UndoReport& report);

[[nodiscard]] Fields reject_fields(const Reject& reject);
[[nodiscard]] std::vector<Json> to_json(const std::vector<RejectGroup>& groups);

[[nodiscard]] Fields table_fields(const Table& table, const Snapshot& snapshot, bool is_view);
[[nodiscard]] Fields alter_fields(const Table& table, const AlterReport& report);

[[nodiscard]] Fields new_token_fields(const NewToken& made);
[[nodiscard]] Fields token_fields(const TokenRecord& token, Micros now);
[[nodiscard]] Fields grant_fields(const Grant& grant);
[[nodiscard]] Fields audit_fields(const AuditEntry& entry);

/// For messages and the audit log: `token 3 of finance`, `read prod.billing.* finance`.
[[nodiscard]] std::string token_text(const TokenRecord& token);
[[nodiscard]] std::string grant_text(const Grant& grant);

}  // namespace headgate
