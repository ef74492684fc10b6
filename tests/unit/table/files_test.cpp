#include <gtest/gtest.h>
#include <snappy.h>

#include <functional>
#include <limits>
#include <map>
#include <random>

#include "storage/files.h"
#include "table/bounds.h"
#include "table/election.h"
#include "table/index.h"
#include "table/parquet/quick_snappy.h"
#include "table/scratch_table.h"
#include "table/short_hash.h"
#include "table/table_writer.h"

namespace headgate::sandbox {
namespace {

using Maker = std::function<Cell(std::int64_t row)>;

std::string one_column(std::string_view schema) {
  return R"("properties":{"v":)" + std::string(schema) + "}";
}

std::string decimal(int precision) {
  return R"({"type":"number","format":"decimal","scale":0,"precision":)" +
         std::to_string(precision) + "}";
}

constexpr std::string_view integer = R"({"type":"integer"})";
constexpr std::string_view number = R"({"type":"number"})";
constexpr std::string_view text = R"({"type":"string"})";
constexpr std::string_view keyed =
    R"("primaryKey":["k"],"properties":{"k":{"type":"string"},"v":{"type":"integer"}})";

std::vector<Row> rows_of(std::int64_t count, const Maker& make) {
  std::vector<Row> rows;
  rows.reserve(count);
  for (std::int64_t row = 0; row < count; ++row) rows.push_back(stamped({make(row)}, row + 1));
  return rows;
}

std::vector<Row> keyed_rows(std::int64_t count) {
  std::vector<Row> rows;
  rows.reserve(count);
  for (std::int64_t row = 0; row < count; ++row) {
    rows.push_back(stamped({"key " + std::to_string(row / 2), row}, 1 + (row * 3), 1 + (row / 40)));
  }
  return rows;
}

/// Returns the file's size. The reader is libparquet's, which shares no code with the writer.
std::uint64_t round_trip(const ScratchTable& scratch, const std::vector<Row>& rows) {
  const std::vector<FileRecord> files = scratch.write(rows, 1100);
  EXPECT_EQ(files.size(), 1);
  EXPECT_TRUE(scratch.read(files.at(0)) == rows);
  return files.at(0).bytes;
}

/// Short and long files, with no nulls, some, and whole pages of them.
void round_trip_with_nulls(std::string_view schema, const Maker& make) {
  SCOPED_TRACE(schema);
  const ScratchTable scratch(one_column(schema));
  for (const int count : {1, 2, 9, 257, 258, 2300}) round_trip(scratch, rows_of(count, make));
  round_trip(scratch, rows_of(2300, [&](auto row) { return row % 7 == 3 ? Cell() : make(row); }));
  for (const int empty_page : {0, 1}) {
    round_trip(scratch, rows_of(3300, [&](auto row) {
                 return row / 1100 == empty_page ? Cell() : make(row);
               }));
  }
}

TEST(Files, KeepIntegersOfEveryWidth) {
  std::mt19937_64 random(1);
  const ScratchTable scratch(one_column(integer));
  round_trip(scratch, rows_of(64 * 512, [&](auto row) -> Cell {
               return static_cast<std::int64_t>(random() >> (row / 512));
             }));
  using Limits = std::numeric_limits<std::int64_t>;
  round_trip_with_nulls(integer, [](auto row) -> Cell { return row * 3; });
  round_trip_with_nulls(integer, [](auto row) -> Cell {
    return row % 3 == 0 ? Limits::min() : row % 3 == 1 ? Limits::max() : 0;
  });
}

TEST(Files, KeepEveryType) {
  std::mt19937_64 random(2);
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(random() % limit);
  };
  round_trip_with_nulls(R"({"type":"boolean"})", [&](auto) -> Cell { return below(2); });
  round_trip_with_nulls(R"({"type":"string","format":"date"})",
                        [&](auto) -> Cell { return (below(5) * 700'000) - 700'000; });
  round_trip_with_nulls(R"({"type":"string","format":"date-time"})",
                        [&](auto row) -> Cell { return row / 20 * 1'000'000; });
  round_trip_with_nulls(number, [&](auto) { return double_cell(below(2) == 0 ? 0.0 : -0.0); });
  round_trip_with_nulls(number, [&](auto) { return double_cell(below(1LL << 50) / 7.0); });
  round_trip_with_nulls(text, [&](auto) -> Cell { return std::string(below(70), '\0'); });
  round_trip_with_nulls(text, [&](auto) -> Cell { return "user " + std::to_string(random()); });
  round_trip_with_nulls("{}",
                        [&](auto row) -> Cell { return std::string(row == 1 ? 70'000 : 1, '1'); });
  for (const int precision : {1, 9, 10, 18, 19, 38}) {
    Int128 most = 9;
    for (int digit = 1; digit < precision; ++digit) most = (most * 10) + 9;
    round_trip_with_nulls(decimal(precision), [&](auto row) -> Cell {
      return Decimal{(row % 2 == 0 ? 1 : -1) * (most - (below(1'000'000) * (row % 3) % most))};
    });
  }
}

TEST(Files, CompressEachWayAsSnappyReadsIt) {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const auto piece = [&](std::size_t longest) {
      return std::string(random() % 3 * (random() % longest), static_cast<char>(random() % 3));
    };
    std::vector<std::string> texts(random() % (trial % 10 == 0 ? 3000 : 30));
    Buffer<char> page(piece(50));
    const std::size_t texts_offset = page.size();
    for (std::string& each : texts) {
      each = piece(40) + piece(5) + piece(40);
      write_unaligned<std::uint32_t>(each.size(), page.extend(4));
      page.append(each);
    }
    const std::vector<std::string_view> views(texts.begin(), texts.end());
    const auto expect_restored = [&](auto append) {
      Buffer<char> compressed;
      append(compressed);
      std::string restored;
      EXPECT_TRUE(snappy::Uncompress(compressed.data(), compressed.size(), &restored)) << trial;
      EXPECT_TRUE(restored == page.view()) << trial;
    };
    expect_restored(
        [&](auto& out) { append_by_affixes({page.view(), texts_offset, views}, {}, out); });
    for (std::size_t left = page.size() / (1 + (trial % 9)); left > 0; --left) {
      page[random() % page.size()] = static_cast<char>(random() % (2 + trial));
    }
    const Anchors anchors{.reach = static_cast<std::uint8_t>(1 + (trial % 4))};
    expect_restored([&](auto& out) { append_by_anchors(page.view(), anchors, out); });
    const std::size_t size = 4 + (trial % 13);
    expect_restored([&](auto& out) {
      append_by_prefixes({page.view(), page.size() % size, {}, size},
                         {.lead_bytes = static_cast<std::uint8_t>(trial % 2)}, out);
    });
  }
}

TEST(Files, FallBackFromADictionaryThatGrows) {
  const auto value = [](std::int64_t row) {
    return (row < 2200 ? row % 5 : row) * 0x1234567 % 0xfffffffb;
  };
  round_trip(ScratchTable(one_column(integer)),
             rows_of(6600, [&](auto row) -> Cell { return value(row); }));
  round_trip(ScratchTable(one_column(number)),
             rows_of(6600, [&](auto row) { return double_cell(static_cast<double>(value(row))); }));
  round_trip(ScratchTable(one_column(text)),
             rows_of(6600, [&](auto row) -> Cell { return std::to_string(value(row)); }));
}

TEST(Files, StoreRepeatsAndLineageInLittleSpace) {
  std::mt19937_64 random(3);
  const auto rows = rows_of(20'000, [&](auto) -> Cell {
    return "one of two hundred long texts: " + std::to_string(random() % 200);
  });
  EXPECT_LT(round_trip(ScratchTable(one_column(text)), rows), 30'000);
  const auto codes =
      rows_of(20'000, [&](auto) -> Cell { return static_cast<std::int64_t>(random() % 4 * 100); });
  EXPECT_LT(round_trip(ScratchTable(one_column(integer)), codes), 15'000);
}

TEST(Files, SpanRowGroupsAndReadChosenRows) {
  std::mt19937_64 random(4);
  const ScratchTable scratch(one_column(text));
  std::string noise(1 << 20, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  const auto rows =
      rows_of(4400, [&](auto row) -> Cell { return noise.substr(row * 4999 % 1'000'000, 9000); });
  const FileRecord file = scratch.write(rows, 1100).at(0);
  EXPECT_GT(file.bytes, 32 << 20);
  EXPECT_TRUE(must(checksum_file(scratch.home.files(), scratch.home.path_of(file.path))) ==
              (Checksum{file.bytes, file.checksum}));

  const PositionSet only(std::vector<Position>{0, 5, 1999, 4399});
  const PositionSet except(std::vector<Position>{5});
  EXPECT_TRUE(scratch.read(file, {.only = &only, .except = &except}) ==
              (std::vector{rows[0], rows[1999], rows[4399]}));
  const Row projected = scratch.read(file, {.columns = {{2}}, .only = &except}).at(0);
  EXPECT_TRUE(projected[0] == Cell() && projected[2] == rows[5][2]);
}

TEST(Files, AreReadByFieldId) {
  ScratchTable scratch(one_column(decimal(5)));
  const FileRecord file = scratch.write(rows_of(1, [](auto) -> Cell { return Decimal{-7}; })).at(0);
  scratch.table.contract = must(Contract::parse(
      R"({"type":"object","properties":{"v":{"type":"string"},"renamed":)" + decimal(30) + "}}"));
  scratch.table.field_ids = {999, scratch.table.field_ids[0]};
  EXPECT_TRUE(scratch.read(file).at(0) == stamped({Cell(), Decimal{-7}}, 1));
}

TEST(Files, HaveTrueBounds) {
  const auto bounds_of = [](std::string_view schema, const std::vector<Cell>& cells) {
    const ScratchTable scratch(one_column(schema));
    const auto rows = rows_of(std::ssize(cells), [&](auto row) { return cells[row]; });
    const ColumnBounds first = must(parse_bounds(scratch.write(rows).at(0).bounds)).at(0);
    return first.field == scratch.table.field_ids[0] ? format_bounds({first}) : "none";
  };
  EXPECT_EQ(bounds_of(text, {"b", Cell(), "\xc3\xa9", "a", "a"}), "101:61:c3a9");
  EXPECT_EQ(bounds_of(text, {"sameprefix2", "sameprefix1", "sameprefix3"}),
            "101:73616d6570726566697831:73616d6570726566697833");
  EXPECT_EQ(bounds_of(text, {"a", std::string(65, 'z')}), "none");
  EXPECT_EQ(bounds_of("{}", {"1"}), "none");
  EXPECT_EQ(bounds_of(integer, {Cell()}), "none");
  EXPECT_EQ(bounds_of(number, {double_cell(-1), double_cell(-2), double_cell(-0.0)}),
            "101:00000000000000c0:0000000000000000");
  EXPECT_EQ(bounds_of(decimal(19), {Decimal{-1}, Cell(), Decimal{-256}}),
            "101:ffffffffffffffff00:ffffffffffffffffff");
}

TEST(Files, HoldOnePartitionEach) {
  const ScratchTable scratch(R"("partitionBy":{"column":"v","transform":"month"},)" +
                             one_column(R"({"type":"string","format":"date"})"));
  const std::vector<Cell> days = {-1, 0, 30, 31, Cell()};
  std::map<std::string, std::size_t> counts;
  for (const FileRecord& file :
       scratch.write(rows_of(5000, [&](auto row) { return days[row % 5]; }))) {
    counts[file.partition] += scratch.read(file).size();
  }
  const std::map<std::string, std::size_t> expected = {
      {"101:month", 1000}, {"101:month=-1", 1000}, {"101:month=0", 2000}, {"101:month=1", 1000}};
  EXPECT_EQ(counts, expected);
}

TEST(Files, OfTooManyPartitionsAreRefused) {
  const ScratchTable scratch(R"("partitionBy":"v",)" + one_column(integer));
  const auto rows = rows_of(partition_count_max + 1, [](auto row) -> Cell { return row; });
  TableWriter writer(scratch.home, scratch.table, *scratch.pin);
  must(writer.write(FileKind::data, scratch.batch_of(std::span(rows).subspan(1))));
  EXPECT_EQ(writer.write(FileKind::data, scratch.batch_of(std::span(rows).first(1))).error().code,
            Errc::bad_input);
}

TEST(Files, OfAnAbandonedWriterAreRemoved) {
  const ScratchTable scratch(keyed);
  std::vector<Row> rows = keyed_rows(1100);
  for (Row& row : rows) std::get<std::string>(row[0]).resize(2000);
  {
    TableWriter writer(scratch.home, scratch.table, *scratch.pin);
    must(writer.write(FileKind::data, scratch.batch_of(rows)));
    EXPECT_GT(scratch.files_on_disk(), 0);
  }
  EXPECT_EQ(scratch.files_on_disk(), 0);
}

TEST(Index, IsRebuiltByteForByte) {
  const ScratchTable scratch(keyed);
  const FileRecord file = scratch.write(keyed_rows(6000), 37).at(0);
  const std::string path = scratch.home.path_of(index_path_of(file.path));
  const std::string before = read_file(path);
  must(scratch.home.files().remove(path));
  EXPECT_EQ(read_runs(scratch.home, file).error().code, Errc::corrupt);
  must(rebuild_index(scratch.home, scratch.table, file));
  EXPECT_EQ(read_file(path), before);
  EXPECT_EQ(must(read_runs(scratch.home, file)).size(), 150);
}

/// Damage may go unnoticed without the checksum, but it must never crash.
void damage_each_byte(const std::string& path, const std::function<Status()>& use) {
  const std::string whole = read_file(path);
  std::size_t noticed = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const auto put = [&](char byte) {
      std::fstream(path, std::ios::in | std::ios::out)
          .seekp(static_cast<std::streamoff>(at))
          .put(byte);
    };
    put(static_cast<char>(whole[at] ^ (at % 2 == 0 ? 0x81 : 0x14)));
    if (const Status status = use(); !status) {
      ++noticed;
      EXPECT_EQ(status.error().code, Errc::corrupt);
      EXPECT_TRUE(status.error().message.contains(path));
    }
    put(whole[at]);
  }
  EXPECT_GT(noticed, whole.size() / 10);
}

TEST(Damage, IsReportedWithTheFileName) {
  const ScratchTable scratch(keyed);
  const std::vector<FileRecord> files = scratch.write(keyed_rows(50));
  damage_each_byte(scratch.home.path_of(index_path_of(files[0].path)),
                   [&] { return elect_all(scratch.home, files, {}, 1).transform([](auto&&) {}); });
  damage_each_byte(scratch.home.path_of(files[0].path), [&] {
    return read_rows(scratch.home, scratch.table, files[0], {},
                     [](auto&, auto) { return Status(); });
  });
}

}  // namespace
}  // namespace headgate::sandbox
