#include "infer/infer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "contract/row_layout.h"
#include "infer/contract_text.h"
#include "infer/key_search.h"
#include "infer/survey.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

TableDraft draft_table(const Survey& survey, const InferOptions& options,
                       const std::vector<Reading>& readings) {
  TableDraft table{.format = options.format, .encoding = options.encoding};
  if (!table.format &&
      std::ranges::count(survey.formats, survey.formats.front()) == std::ssize(survey.formats)) {
    table.format = survey.formats.front();
  }
  const bool has_decimal_commas = std::ranges::any_of(survey.profiles, [&](const Profile& profile) {
    return needs_decimal_comma(profile, readings);
  });
  for (const Profile& profile : survey.profiles) {
    table.columns.push_back(draft_column(profile, readings, has_decimal_commas));
  }
  table.name_columns(survey.fields);
  return table;
}

void note_assumptions(const TableDraft& table, const InferOptions& options, Draft& draft) {
  for (const ColumnDraft& each : table.columns) {
    const std::string name = enquote(each.column.name);
    if (!each.doubt.empty()) draft.notes.push_back(name + " " + each.doubt);
    if (each.column.timezone && options.timezone.empty()) {
      draft.notes.push_back(name +
                            " has timestamps with no offset, and UTC is assumed. If that is "
                            "wrong, change its timezone or pass --timezone.");
    }
    if (!each.column.aliases.empty()) {
      draft.notes.push_back(fmt::format("{} holds the field {}, a name that no column can have.",
                                        name, enquote(each.column.aliases.front())));
    }
  }
}

/// A name that is a number is more likely part of a title or of a first row.
void note_doubtful_headers(std::span<const Sample> samples, const Survey& survey, Draft& draft) {
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const std::vector<std::string>& header = survey.headers[at];
    const auto number = std::ranges::find_if(
        header, [](const std::string& name) { return parse_double(name).has_value(); });
    if (number == header.end()) continue;
    draft.notes.push_back(fmt::format(
        "{}: the line taken for the header names a column {}. If that line is a title, remove it; "
        "if it is data, put a header above it.",
        printable(samples[at].name, samples[at].name.size()), enquote(*number)));
  }
}

std::string key_note(const TableDraft& table, std::uint64_t rows) {
  if (rows > KeySearch::hashes_max) {
    return "There are too many rows to prove a key unique. Add a primaryKey if you know of one.";
  }
  if (table.key.empty()) {
    return "No likely key is unique, so the table only appends. Add a primaryKey if later rows "
           "should replace earlier ones.";
  }
  std::vector<std::string> names;
  names.reserve(table.key.size());
  for (const std::size_t index : table.key)
    names.push_back(enquote(table.columns[index].column.name));
  return fmt::format(
      "The key is {}, which no two of these rows share. A later row with the same "
      "key will replace the earlier one; if that is wrong, remove primaryKey.",
      fmt::join(names, " with "));
}

/// Decodes the samples under the draft, which shows what would be rejected, which columns always
/// have a value, and which are unique.
class Trial {
 public:
  Trial(const Contract& contract, std::uint64_t rows)
      : contract_(contract), keys_(contract, rows), is_filled_(contract.columns.size(), rows > 0) {}

  Status run(const Sample& sample, const InferOptions& options, Draft& draft) {
    first_reject_.reset();
    const DecodeReport report =
        HG_TRY(decode_sample(contract_, sample, options, [this](std::size_t, Decoded& decoded) {
          take(decoded);
          return Status();
        }));
    const std::string name = printable(sample.name, sample.name.size());
    for (const std::string& note : report.notes) draft.notes.push_back(name + ": " + note);
    draft.rejected += report.rejected;
    if (first_reject_) {
      draft.notes.push_back(
          fmt::format("{}: {} of {} records would be rejected. The first is on {}", name,
                      report.rejected, report.read, first_reject_->second));
    }
    return {};
  }

  /// Sets the key and the required columns.
  void conclude(const Survey& survey, TableDraft& table) {
    // A header must name every required column, even if no row follows it.
    for (const std::vector<std::string>& header : survey.headers) {
      std::vector<bool> is_named(is_filled_.size(), header.empty());
      for (const std::string& name : header) {
        if (const auto column = contract_.find_header(name)) is_named[*column] = true;
      }
      for (std::size_t column = 0; column < is_named.size(); ++column) {
        if (!is_named[column]) is_filled_[column] = false;
      }
    }
    for (std::size_t column = 0; column < is_filled_.size(); ++column) {
      table.columns[column].column.required = is_filled_[column];
    }
    table.key = keys_.finish();
    if (!std::ranges::all_of(table.key,
                             [this](std::size_t at) -> bool { return is_filled_[at]; })) {
      table.key.clear();
    }
  }

 private:
  void take(const Decoded& decoded) {
    keys_.add(decoded.rows);
    const std::scoped_lock lock(mutex_);
    for (std::size_t column = 0; column < is_filled_.size(); ++column) {
      if (std::ranges::contains(decoded.rows.columns[column].present, 0))
        is_filled_[column] = false;
    }
    const Batch& rejects = decoded.rejects;
    if (rejects.size() == 0) return;
    const std::int64_t ordinal = column_of(rejects, Lineage::ordinal).integers[0];
    if (first_reject_ && first_reject_->first < ordinal) return;
    const std::string_view column = column_of(rejects, RejectColumn::column).texts[0];
    const bool is_encoding = column_of(rejects, RejectColumn::rule).texts[0] == "encoding";
    first_reject_ = {ordinal,
                     fmt::format("line {}{}: {}{}", column_of(rejects, Lineage::line).integers[0],
                                 column.empty() ? "" : ", column " + enquote(column),
                                 column_of(rejects, RejectColumn::message).texts[0],
                                 is_encoding ? " For infer, pass --encoding." : "")};
  }

  const Contract& contract_;
  KeySearch keys_;
  std::mutex mutex_;
  std::vector<bool> is_filled_;
  /// In the sample being read: its ordinal, and its place and message.
  std::optional<std::pair<std::int64_t, std::string>> first_reject_;
};

Error explain_no_fields(const Sample& sample, const InferOptions& options) {
  Error error{.code = Errc::bad_input,
              .message =
                  "no record has a field to make a column of. JSON must be one object a "
                  "line, or one array of objects."};
  // Under any contract, the first reject says what is wrong with the records.
  TableDraft table{.encoding = options.encoding};
  table.columns.push_back({.column = {.name = "any", .type = ColumnType::text}});
  const auto contract = Contract::parse(table.text());
  Draft draft;
  if (contract && Trial(**contract, 0).run(sample, options, draft) && draft.rejected > 0) {
    error.message += " " + draft.notes.back();
  }
  return error;
}

}  // namespace

Result<Draft> infer_contract(std::span<const Sample> samples, const InferOptions& options) {
  const TimeZone zone = HG_TRY(TimeZone::find(options.timezone.empty() ? "UTC" : options.timezone));
  const std::vector<Reading> readings = possible_readings(zone);
  const Survey survey = HG_TRY(survey_samples(samples, options, readings));
  if (survey.fields.empty()) return std::unexpected(explain_no_fields(samples.front(), options));
  TableDraft table = draft_table(survey, options, readings);
  Draft draft;
  note_doubtful_headers(samples, survey, draft);
  note_assumptions(table, options, draft);

  const auto contract = HG_TRY(Contract::parse(table.text()));
  Trial trial(*contract, survey.rows);
  for (const Sample& sample : samples) HG_TRY(trial.run(sample, options, draft));
  trial.conclude(survey, table);
  draft.notes.push_back(key_note(table, survey.rows));
  draft.contract = table.text();
  return draft;
}

}  // namespace headgate
