#include "table/scratch_table.h"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "contract/row_layout.h"
#include "table/table_writer.h"

namespace headgate::sandbox {

Cell double_cell(double value) {
  return std::bit_cast<std::int64_t>(value);
}

Row stamped(Row own, std::int64_t ordinal, LoadId load, Micros time) {
  own.insert(own.end(), {Cell(), ordinal + 1, ordinal, load, time, Cell()});
  return own;
}

ScratchTable::ScratchTable(std::string_view contract_members)
    : home(must(Home::open_or_create(folder / "home", local_file_system(), clock))),
      table(must(create_table(
          home, {.table = "t"},
          must(Contract::parse(R"({"type":"object",)" + std::string(contract_members) + "}"))))),
      pin(must(Pin::take(home, table.id))) {}

Batch ScratchTable::batch_of(std::span<const Row> rows) const {
  Batch batch(row_types(*table.contract));
  for (std::size_t index = 0; index < batch.columns.size(); ++index) {
    ColumnValues& column = batch.columns[index];
    column.assign_nulls(rows.size());
    column.visit([&]<class T>(Buffer<T>& values) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const Cell& cell = rows[row][index];
        if (cell.index() == 0) continue;
        column.present[row] = 1;
        if constexpr (std::is_same_v<T, std::string_view>) {
          const auto& text = std::get<std::string>(cell);
          values[row] = text.empty() ? std::string_view() : batch.arena.copy(text);
        } else if constexpr (std::is_same_v<T, double>) {
          values[row] = std::bit_cast<double>(std::get<std::int64_t>(cell));
        } else if constexpr (std::is_same_v<T, Int128>) {
          values[row] = std::get<Decimal>(cell).scaled;
        } else {
          values[row] = std::get<T>(cell);
        }
      }
    });
  }
  return batch;
}

std::vector<FileRecord> ScratchTable::write(std::span<const Row> rows, std::size_t batch_rows,
                                            FileKind kind) const {
  TableWriter writer(home, table, *pin);
  while (!rows.empty()) {
    // An even split, since a short last batch is free to be stored out of order.
    const std::size_t count = rows.size() / std::max<std::size_t>(1, rows.size() / batch_rows);
    must(writer.write(kind, batch_of(rows.first(count))));
    rows = rows.subspan(count);
  }
  return must(writer.finish());
}

std::vector<Row> ScratchTable::read(const FileRecord& file, const ReadOptions& options) const {
  std::vector<Row> rows;
  must(read_rows(home, table, file, options, [&](Batch& batch, std::span<const Position>) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      Row& cells = rows.emplace_back(batch.columns.size());
      for (std::size_t index = 0; index < cells.size(); ++index) {
        if (batch.columns[index].present[row] == 0) continue;
        batch.columns[index].visit([&]<class T>(const Buffer<T>& values) {
          if constexpr (std::is_same_v<T, std::string_view>) {
            cells[index] = std::string(values[row]);
          } else if constexpr (std::is_same_v<T, double>) {
            cells[index] = double_cell(values[row]);
          } else if constexpr (std::is_same_v<T, Int128>) {
            cells[index] = Decimal{values[row]};
          } else {
            cells[index] = values[row];
          }
        });
      }
    }
    return Status();
  }));
  return rows;
}

std::size_t ScratchTable::files_on_disk() const {
  return std::ranges::count_if(
      must(home.files().list(home.path_of(table_folder(table.id)))),
      [](const FolderEntry& entry) { return entry.name.contains(".parquet"); });
}

}  // namespace headgate::sandbox
