// Seeded files, sound and damaged, must decode alike however they are cut and scanned.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "decoding.h"
#include "json_oracle.h"
#include "value/json_document.h"

namespace headgate {
namespace {

using fuzz::Record;
using Choices = std::initializer_list<std::string_view>;

const Contract& contract() {
  static const auto parsed = fuzz::valid_contract(R"({
    "type": "object", "primaryKey": ["id"], "deleteFlag": "gone",
    "properties": {
      "id": {"type": "integer"}, "note": {"type": "string"}, "size": {"type": "number"},
      "price": {"type": "number", "format": "decimal", "precision": 9, "scale": 2},
      "at": {"type": "string", "format": "date-time"}, "gone": {"type": "boolean"},
      "doc": {"type": "object", "properties": {"a": {"minimum": 0}}}}})");
  return *parsed;
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string one_of(Choices choices) {
    return std::string(choices.begin()[below(choices.size())]);
  }
  std::string some_of(Choices choices, std::size_t most) {
    std::string text;
    for (std::size_t count = below(most + 1); count > 0; --count) text += one_of(choices);
    return text;
  }
  std::string digits(std::size_t most) {
    return one_of({"1", "5", "9"}) + some_of({"0", "1", "3", "7", "9"}, most - 1);
  }
  std::string number(std::size_t whole, std::size_t fraction) {
    return one_of({"", "", "-"}) + digits(whole) + (below(3) == 0 ? "" : "." + digits(fraction));
  }
  std::string note() {
    return "n" + some_of({"a", "long enough text", ",", "\"", "\n", "\r\n", "é", "{", "\\"}, 8);
  }
  std::string instant() {
    return fmt::format("{:04}-{:02}-{:02}T{:02}:30:00{}", below(10'000), 1 + below(12),
                       1 + below(28), below(24), one_of({"Z", ".25Z", "+05:30"}));
  }

  /// Inserts, removes and cuts off a few bytes.
  std::string damage(std::string text) {
    for (std::size_t count = 1 + below(4); count > 0; --count) {
      text.replace(below(text.size() + 1), below(3),
                   one_of({"", "\"", "\"\"", ",", "\n", "\r", "\xE9", "{", "}", "[", "]", "\\", " ",
                           ":", "e", "0"}));
    }
    if (below(6) == 0) text.resize(below(text.size() + 1));
    return text;
  }

 private:
  std::mt19937 random_;
};

/// A sound file, and what each of its records must come to.
struct Sample {
  std::string bytes;
  std::vector<std::string> notes;
  std::vector<std::int64_t> lines;

  void add(std::string note, std::string_view record) {
    notes.push_back(std::move(note));
    std::int64_t line = 1;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (bytes[at] == '\n' || (bytes[at] == '\r' && bytes[at + 1] != '\n')) ++line;
    }
    lines.push_back(line);
    bytes += record;
  }
};

Sample csv_sample(Generator& make) {
  const std::string line_end = make.one_of({"\n", "\r\n", "\r"});
  const std::string separator = make.one_of({",", ",", ";", "\t", ", "});
  const bool quotes_all = make.below(4) == 0;
  const auto join = [&](std::initializer_list<std::string> cells) {
    std::string record;
    for (const std::string& cell : cells) {
      if (&cell != cells.begin()) record += separator;
      const bool needs_quotes = quotes_all || cell.find_first_of(",\"\r\n") != std::string::npos;
      record += needs_quotes ? "\"" : "";
      for (const char c : cell) record.append(c == '"' ? 2 : 1, c);
      record += needs_quotes ? "\"" : "";
    }
    return record;
  };
  Sample sample{.bytes = make.one_of({"", "\xEF\xBB\xBF", "A title\n"}) +
                         join({"id", "note", "size", "price", "at", "gone", "doc"})};
  for (std::size_t rows = 1 + make.below(5); rows > 0; --rows) {
    sample.bytes += line_end + (make.below(6) == 0 ? line_end : "");
    const std::string note = make.note();
    sample.add(note, join({make.digits(18), note, make.number(10, 10), make.number(7, 2),
                           make.instant(), make.one_of({"false", "FALSE", "0", "no", ""}),
                           make.one_of({"", "{}", R"({"a":1,"b":["x"]})"})}));
  }
  sample.bytes += make.below(2) == 0 ? line_end : "";
  return sample;
}

Sample json_sample(Generator& make) {
  const bool is_array = make.below(3) == 0;
  const std::string between =
      is_array ? make.one_of({",", ",\n", " ,\r\n "}) : make.one_of({"\n", "\r\n", "\r", "\n\n"});
  const std::string indent = make.one_of({"", "", " ", "\n  "});
  Sample sample{.bytes = is_array ? "[" : ""};
  for (std::size_t rows = 1 + make.below(4); rows > 0; --rows) {
    const std::string note = make.note();
    std::vector<std::string> fields{
        R"("id":)" + make.digits(18),
        R"("Note": )",
        R"("size":)" + make.number(10, 10),
        R"("price":)" + make.number(7, 2),
        R"("at":")" + make.instant() + '"',
        make.one_of({R"("gone":false)", R"("gone":null)", R"("other":[1,{"id":2}])"}),
        make.one_of({R"("doc":{"a":1})", "\"doc\":{\"b\":[0,\n{\"id\":1}\n]}"})};
    append_json_string(fields[1], note);
    std::swap(fields.front(), fields[make.below(fields.size())]);
    std::string record = "{";
    for (const std::string& field : fields)
      record += indent + field + (&field == &fields.back() ? "" : ",");
    sample.add(note, record + indent.substr(0, 1) + "}");
    sample.bytes += rows > 1 ? between : is_array ? "]" : make.one_of({"", "\n"});
  }
  return sample;
}

void check_samples(FileFormat format, unsigned first_seed, unsigned count) {
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(seed);
    Generator make(seed);
    const Sample sample = format == FileFormat::csv ? csv_sample(make) : json_sample(make);
    const std::vector<Record> records =
        fuzz::decode_with_every_cut(contract(), format, sample.bytes);
    ASSERT_EQ(records.size(), sample.notes.size()) << sample.bytes;
    for (std::size_t index = 0; index < records.size(); ++index) {
      ASSERT_EQ(records[index].kind, Record::Kind::row) << records[index].cells[2].value_or("");
      EXPECT_EQ(records[index].cells[1], sample.notes[index]);
      EXPECT_EQ(records[index].line, sample.lines[index]);
    }
    for (int round = 0; round < 2; ++round)
      fuzz::decode_with_every_cut(contract(), format, make.damage(sample.bytes));
  }
}

void for_each_instruction_set(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().DeInit();
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Property, CsvDecodesAlikeAtEveryCutWithEveryInstructionSet) {
  unsigned first_seed = 0;
  for_each_instruction_set([&] { check_samples(FileFormat::csv, first_seed += 100, 12); });
}

TEST(Property, JsonDecodesAlikeAtEveryCut) {
  check_samples(FileFormat::json, 0, 40);
}

TEST(Property, ShortCutsAgreeWithTheCellReader) {
  Generator make(1);
  std::string file = "id,size,price,at,gone\n";
  const auto spoil = [&](const std::string& cell) {
    return make.below(12) == 0 ? make.damage(cell) : cell;
  };
  for (int row = 0; row < 20'000; ++row) {
    file += fmt::format("{},{},{},{},{}\n", spoil(make.one_of({"", "-"}) + make.digits(19)),
                        spoil(make.number(9, 12)), spoil(make.number(8, 2)), spoil(make.instant()),
                        spoil(make.one_of({"true", "False", "1", "0"})));
  }
  for_each_instruction_set([&] {
    const auto records = fuzz::decode_every_way(contract(), FileFormat::csv, file, 250);
    for (const Record::Kind kind :
         {Record::Kind::row, Record::Kind::tombstone, Record::Kind::reject}) {
      EXPECT_GT(std::ranges::count(records, kind, &Record::kind), 2000);
    }
  });
}

/// Holds the short cuts to the CellReader on one column, whose cells are at times damaged, and
/// for stretches nearly all empty.
void check_column(std::string_view schema,
                  const std::function<std::string(Generator&)>& make_cell) {
  SCOPED_TRACE(schema);
  Generator make(3);
  std::string file = "id;value\n";
  for (int row = 0; row < 3000; ++row) {
    std::string cell = make.below(row / 300 % 5 == 4 ? 40 : 1) == 0 ? make_cell(make) : "";
    if (!cell.empty() && make.below(5) == 0) {
      cell.replace(make.below(cell.size()), make.below(2),
                   make.one_of({"", "0", "9", ".", ",", "-", "+", ":", " ", "Z", "/", "\x11"}));
    }
    file += fmt::format("1;{}\n", cell);
  }
  const auto one = fuzz::valid_contract(fmt::format(
      R"({{"type": "object", "properties": {{"id": {{"type": "integer"}}, "value": {{{}}}}}}})",
      schema));
  for_each_instruction_set([&] {
    const auto records = fuzz::decode_every_way(*one, FileFormat::csv, file, 250);
    const auto has_value = [](const Record& record) {
      return record.kind == Record::Kind::row && record.cells[1];
    };
    EXPECT_GT(std::ranges::count_if(records, has_value), 300);
    EXPECT_GT(std::ranges::count(records, Record::Kind::reject, &Record::kind), 30);
  });
}

TEST(Property, ShortCutsReadDecimalsOfEveryWidth) {
  for (const auto& shape : {std::pair{4, 4}, {5, 0}, {18, 8}, {27, 9}, {38, 18}, {38, 37}}) {
    const int precision = shape.first;
    const int scale = shape.second;
    check_column(
        fmt::format(R"("type": "number", "format": "decimal", "precision": {}, "scale": {})",
                    precision, scale),
        [&](Generator& make) {
          return make.below(3) == 0 ? make.one_of({"0.", "-0."}) + make.digits(scale + 1)
                                    : make.number(std::min(precision - scale + 1, 19), scale + 1);
        });
  }
}

TEST(Property, ShortCutsReadBooleansAndTimesInEverySpelling) {
  check_column(R"("type": "boolean")", [](Generator& make) {
    return make.one_of({"t", "F", "Yes", "no", "y", "N", "1", "0", "TRUE", "false", "2", "fals"});
  });
  // The clocks change in these months.
  const auto day = [](Generator& make, fmt::format_string<int, int, int> layout) {
    return fmt::format(layout, 1968 + static_cast<int>(make.below(60)), make.below(2) == 0 ? 3 : 10,
                       24 + static_cast<int>(make.below(9)));
  };
  const auto clock = [](Generator& make) {
    return fmt::format("{:02}:{:02}", make.below(4), make.below(61));
  };
  const std::string instant =
      R"("type": "string", "format": "date-time", "timezone": "Europe/Oslo")";
  check_column(instant, [&](Generator& make) {
    return day(make, "{}-{:02}-{} ") + clock(make) + ":59" +
           (make.below(2) == 0 ? "" : "." + make.digits(8)) +
           make.one_of({"", "", "", "Z", "+05:30", "-0945", "+23", "-24:00"});
  });
  check_column(instant + R"(, "dateFormat": "%d.%m.%Y %H:%M")",
               [&](Generator& make) { return day(make, "{2}.{1:02}.{0} ") + clock(make); });
  check_column(R"("type": "string", "format": "date", "dateFormat": "%m/%d/%Y")",
               [&](Generator& make) { return day(make, "{1:02}/{2}/{0}"); });
}

TEST(Property, ShortCutKnowsTheCalendar) {
  std::string file = "id,at\n";
  for (const int year : {0, 1, 4, 100, 400, 1835, 1900, 1969, 1970, 2000, 2024, 2100, 9999}) {
    for (int month = 0; month <= 13; ++month) {
      for (int day = 0; day <= 32; ++day)
        file += fmt::format("1,{:04}-{:02}-{:02}T23:59:59Z\n", year, month, day);
    }
  }
  const auto records = fuzz::decode_every_way(contract(), FileFormat::csv, file, 250);
  EXPECT_EQ(std::ranges::count(records, Record::Kind::row, &Record::kind), (13 * 365) + 5);
}

TEST(Property, JsonScannerAgreesWithSimdjson) {
  Generator make(2);
  JsonDocument document;
  std::array<int, 2> verdicts{};
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = make.damage(make.one_of(
        {R"({"a":[1,-2.5e+3,true,false,null],"b":{"c":"x\n\u00e9\ud83d\ude00"},"a0":{}})",
         R"([[], {"k": 0.5, "\u006b0": "a long string, longer than one vector of bytes"}, 10])"}));
    const std::optional<std::string> expected = fuzz::reference_shape(text);
    const bool is_sound = document.parse(text).has_value();
    ++verdicts[static_cast<int>(is_sound)];
    ASSERT_EQ(is_sound ? std::optional(fuzz::shape_of(document.root())) : std::nullopt, expected)
        << text;
  }
  EXPECT_GT(std::ranges::min(verdicts), 500);
}

}  // namespace
}  // namespace headgate
