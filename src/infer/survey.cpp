#include "infer/survey.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "contract/column_names.h"
#include "contract/row_layout.h"
#include "decode/preview.h"
#include "infer/contract_text.h"
#include "value/text.h"

namespace headgate {
namespace {

/// One spelling of a field's name, in one sample.
struct Field {
  std::string name;
  /// Where it first comes: the sample, the record, and the place in that.
  std::tuple<std::size_t, std::int64_t, std::size_t> first;
  Profile profile;
};

std::unexpected<Error> too_many_fields() {
  return fail(
      Errc::bad_input,
      "there are more field names than the limit of 2,000 columns. Nest some in an object.");
}

DecodeOptions decode_options(const Sample& sample, const InferOptions& options) {
  return {.name = sample.name, .format = options.format, .workers = options.workers};
}

/// A contract that takes any value of the named fields, as text.
Result<std::shared_ptr<const Contract>> probe_contract(std::span<const std::string> names,
                                                       const std::string& encoding) {
  TableDraft draft{.encoding = encoding};
  draft.columns.resize(names.size(), {.column = {.type = ColumnType::text}});
  draft.name_columns(names);
  return Contract::parse(draft.text());
}

class Surveyor {
 public:
  Surveyor(const InferOptions& options, const std::vector<Reading>& readings) : options_(options) {
    for (std::size_t worker = 0; worker < options.workers; ++worker)
      profilers_.emplace_back(readings);
  }

  Result<Survey> run(std::span<const Sample> samples) && {
    // With no other column, every field of a JSON record comes in `_extra`.
    const auto fieldless = probe_contract(std::array{std::string("\x1f")}, options_.encoding);
    if (!fieldless) {
      return fail(Errc::usage, enquote(options_.encoding) +
                                   " is not a character set. Use a name such as windows-1252.");
    }
    for (const Sample& sample : samples) {
      const auto input = HG_TRY(sample.open());
      auto seen = preview(*input, decode_options(sample, options_), (*fieldless)->encoding);
      if (!seen) return std::unexpected(std::move(seen).error().in(sample.name));
      HG_TRY(seen->layout.format == FileFormat::csv ? read_csv(sample, seen->names)
                                                    : read_json(sample, **fieldless));
      survey_.formats.push_back(seen->layout.format);
      survey_.headers.push_back(std::move(seen->names));
    }
    HG_TRY(gather());
    return std::move(survey_);
  }

 private:
  Status read(const Contract& contract, const Sample& sample, const DecodedSink& sink) {
    const DecodeReport report = HG_TRY(decode_sample(contract, sample, options_, sink));
    survey_.rows += report.read - report.rejected;
    return {};
  }

  Status read_csv(const Sample& sample, std::vector<std::string> names) {
    if (names.size() > column_count_max)
      return std::unexpected(too_many_fields().error().in(sample.name));
    // What is wrong with a name that is not UTF-8, or comes twice, is for the decoder to say.
    std::unordered_set<std::string> folded;
    for (std::string& name : names) name = escape_invalid_utf8(name);
    std::erase_if(names,
                  [&](const std::string& name) { return !folded.insert(fold_case(name)).second; });

    std::vector<std::vector<Profile>> profiles(options_.workers,
                                               std::vector<Profile>(names.size()));
    const auto sink = [&](std::size_t worker, Decoded& decoded) -> Status {
      for (std::size_t column = 0; column < names.size(); ++column) {
        for (const std::string_view cell : decoded.rows.columns[column].texts) {
          profilers_[worker].add_cell(profiles[worker][column], cell);
        }
      }
      return {};
    };
    HG_TRY(read(*HG_TRY(probe_contract(names, options_.encoding)), sample, sink));
    for (std::size_t column = 0; column < names.size(); ++column) {
      Field field{.name = names[column], .first = {survey_.formats.size(), 0, column}};
      for (const auto& of_worker : profiles) field.profile.merge(of_worker[column]);
      csv_fields_.push_back(std::move(field));
    }
    return {};
  }

  Status read_json(const Sample& sample, const Contract& fieldless) {
    // Names may differ only in their case, so there can be more of them than columns.
    constexpr std::size_t spellings_max = 10 * column_count_max;
    std::vector<std::unordered_map<std::string, Field>> fields(options_.workers);
    const auto sink = [&](std::size_t worker, Decoded& decoded) -> Status {
      const ColumnValues& records = column_of(decoded.rows, Lineage::extra);
      const ColumnValues& ordinals = column_of(decoded.rows, Lineage::ordinal);
      JsonDocument record;
      std::string written;
      for (std::size_t row = 0; row < records.size(); ++row) {
        if (records.present[row] == 0) continue;
        HG_TRY(record.parse(records.texts[row]));
        for (std::size_t place = 0; const auto [name, value] : record.root().members()) {
          const auto [entry, is_new] = fields[worker].try_emplace(written = name.raw());
          if (is_new) {
            if (fields[worker].size() > spellings_max) return too_many_fields();
            entry->second = {.name = name.text(),
                             .first = {survey_.formats.size(), ordinals.integers[row], place}};
          }
          profilers_[worker].add_json(entry->second.profile, value);
          ++place;
        }
      }
      return {};
    };
    HG_TRY(read(fieldless, sample, sink));
    for (auto& of_worker : fields) {
      for (auto& [written, field] : of_worker) json_fields_.push_back(std::move(field));
    }
    return {};
  }

  /// Joins the fields that a contract would take for one column.
  Status gather() {
    std::vector<Field> columns;
    std::unordered_map<std::string, std::size_t> by_name;
    std::unordered_multimap<std::string, std::size_t> by_header;
    const auto add = [&](const Field& field, std::optional<std::size_t> alike) {
      const auto [entry, is_new] =
          by_name.try_emplace(fold_case(field.name), alike.value_or(columns.size()));
      if (is_new && !alike) {
        by_header.emplace(header_form(field.name), columns.size());
        columns.push_back(field);
      }
      Field& column = columns[entry->second];
      column.first = std::min(column.first, field.first);
      column.profile.merge(field.profile);
    };

    // JSON names match more strictly than headers do, so they name the columns.
    std::ranges::sort(json_fields_, {}, &Field::first);
    for (const Field& field : json_fields_) add(field, std::nullopt);
    // Forms that two names of one header share keep those names apart in every file.
    std::map<std::pair<std::size_t, std::string>, int> uses;
    std::unordered_set<std::string> shared_forms;
    for (const Field& field : csv_fields_) {
      const std::string form = header_form(field.name);
      if (++uses[{std::get<0>(field.first), form}] > 1) shared_forms.insert(form);
    }
    for (const Field& field : csv_fields_) {
      const std::string form = header_form(field.name);
      const bool has_one_alike = !shared_forms.contains(form) && by_header.count(form) == 1;
      add(field, has_one_alike ? std::optional(by_header.find(form)->second) : std::nullopt);
    }

    if (columns.size() > column_count_max) return too_many_fields();
    std::ranges::sort(columns, {}, &Field::first);
    for (Field& column : columns) {
      survey_.fields.push_back(std::move(column.name));
      survey_.profiles.push_back(column.profile);
    }
    return {};
  }

  const InferOptions& options_;
  std::vector<Profiler> profilers_;
  std::vector<Field> csv_fields_;
  std::vector<Field> json_fields_;
  Survey survey_;
};

}  // namespace

Result<DecodeReport> decode_sample(const Contract& contract, const Sample& sample,
                                   const InferOptions& options, const DecodedSink& sink) {
  const auto input = HG_TRY(sample.open());
  auto report = decode(contract, *input, decode_options(sample, options), sink);
  if (report) return report;
  Error error = std::move(report).error().in(sample.name);
  // The decoder's remedy is a contract's keyword, and there is no contract yet.
  if (error.message.contains("`encoding`")) error.message += " For infer, pass --encoding.";
  return std::unexpected(std::move(error));
}

Result<Survey> survey_samples(std::span<const Sample> samples, const InferOptions& options,
                              const std::vector<Reading>& readings) {
  return Surveyor(options, readings).run(samples);
}

}  // namespace headgate
