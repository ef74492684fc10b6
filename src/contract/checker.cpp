#include "contract/checker.h"

#include "contract/compiled.h"
#include "contract/evaluator.h"
#include "contract/json_values.h"
#include "contract/sieve.h"
#include "value/json_document.h"
#include "value/json_kinds.h"

namespace headgate {
namespace {

/// Appends what follows the value at fault.
void append_complaint(Violation& violation, const Failure& failure) {
  violation.rule = failure.complaint->keyword;
  std::string& message = violation.message;
  message += ' ';
  message += failure.complaint->text;
  if (!failure.condition.empty()) message.append(" ").append(failure.condition);
  message += " Correct the data, or relax the contract.";
}

/// Words a failure that lies within `root`.
void explain(Violation& violation, const Failure& failure, const JsonNode& root) {
  std::string& message = violation.message;
  message.clear();
  violation.field.clear();
  if (failure.value != &root) {
    message += "at ";
    append_path(message, root, *failure.value);
    message += ": ";
  }
  append_shown(message, *failure.value);
  append_complaint(violation, failure);
}

void explain_row(Violation& violation, const Failure& failure, const JsonNode& row) {
  for (const auto [name, value] : row.members()) {
    if (failure.value < &name || failure.value >= &value + value.node_count) continue;
    explain(violation, failure, failure.value == &name ? name : value);
    violation.field = name.text();
    return;
  }
  violation.message = "The row";
  violation.field = failure.complaint->member;
  append_complaint(violation, failure);
}

}  // namespace

struct Checker::State {
  Evaluator evaluator;
  Violation violation;
  std::string json;
  JsonDocument row;

  const Violation* check(const Schema& rules, const JsonNode& value) {
    const Failure* failure = evaluator.evaluate(rules, value);
    if (failure == nullptr) return nullptr;
    explain(violation, *failure, value);
    return &violation;
  }

  [[gnu::noinline]] void check_value(const Column& column, const ColumnValues& values,
                                     std::size_t index, std::vector<RowViolation>& violations) {
    json.clear();
    append_as_json(json, column, values, index);
    json.reserve(json.size() + padding_bytes);
    const JsonNode value{.begin = json.data(),
                         .size = static_cast<std::uint32_t>(json.size()),
                         .node_count = 1,
                         .child_count = 0,
                         .kind = json_kind_of(column.type),
                         .escaped = json.contains('\\')};
    if (const Violation* found = check(*column.rules, value)) {
      violations.push_back({.row = static_cast<std::uint32_t>(index), .violation = *found});
      // The message shows a spelling that the file may not have.
      if (column.type == ColumnType::instant) {
        violations.back().violation.message +=
            " Rules see a timestamp in UTC, with no trailing zeros in its fraction.";
      }
    }
  }
};

Checker::Checker() : state_(std::make_unique<State>()) {}
Checker::~Checker() = default;

const Violation* Checker::check_json(const Schema& rules, const JsonNode& value) {
  return state_->check(rules, value);
}

void Checker::check_column(const Column& column, const ColumnValues& values, std::size_t first_row,
                           std::vector<RowViolation>& violations) {
  // Only the values that `is_sure` does not vouch for are written as JSON and evaluated.
  const auto check_all_but = [&](const auto* slots, auto is_sure) {
    const std::uint8_t* present = values.present.data();
    for (std::size_t row = first_row, end = values.size(); row < end; ++row) {
      if (present[row] != 0 && !is_sure(slots[row])) [[unlikely]] {
        state_->check_value(column, values, row, violations);
      }
    }
  };
  const auto sift = [&](const auto& slots, const auto& sure) {
    check_all_but(slots.data(), [&sure](auto value) { return sure.contains(value); });
  };

  const Schema& rules = *column.rules;
  if (rules.sieve && column.type == ColumnType::integer) {
    sift(values.integers, rules.sieve->integers);
  } else if (rules.sieve && column.type == ColumnType::number) {
    sift(values.numbers, rules.sieve->numbers);
  } else if (rules.sieve) {
    sift(values.decimals, rules.sieve->decimals);
  } else if (column.type == ColumnType::text && !rules.applicators && rules.choices.size() <= 1) {
    const ValueSet* choices = rules.choices.empty() ? nullptr : rules.choices.front().value.get();
    const StringRules* string = rules.string.get();
    const std::span texts = std::span(values.texts).subspan(first_row);
    const std::span matches =
        string != nullptr && string->pattern
            ? state_->evaluator.patterns().match_all(string->pattern->value, texts)
            : std::span<const std::uint8_t>();
    check_all_but(values.texts.data(), [=](const std::string_view& text) {
      return (choices == nullptr || choices->contains_text(text)) &&
             (string == nullptr || string->check_length_and_format(text) == nullptr) &&
             (matches.empty() || matches[&text - texts.data()] != 0);
    });
  } else {
    check_all_but(values.present.data(), [](std::uint8_t) { return false; });
  }
}

const Violation* Checker::check_row(const Contract& contract, std::span<const ColumnValues> columns,
                                    std::size_t row, std::string_view extra) {
  std::string& json = state_->json;
  json = '{';
  for (const auto& [column, label] : contract.compiled->row_members) {
    if (columns[column].present[row] == 0) continue;
    json += label;
    append_as_json(json, contract.columns[column], columns[column], row);
    json += ',';
  }
  if (extra.size() > 2) {
    json += extra.substr(1);
  } else if (json.size() > 1) {
    json.back() = '}';
  } else {
    json += '}';
  }

  Violation& violation = state_->violation;
  // A JSON cell that is nested to the limit is past it as a member of the row.
  if (const Status parsed = state_->row.parse(json); !parsed) {
    violation = {
        .rule = "limit",
        .message = "The rules across columns cannot be checked: " + parsed.error().message};
    return &violation;
  }
  const Failure* failure = state_->evaluator.evaluate(*contract.row_rules, state_->row.root());
  if (failure == nullptr) return nullptr;
  explain_row(violation, *failure, state_->row.root());
  return &violation;
}

}  // namespace headgate
