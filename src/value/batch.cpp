#include "value/batch.h"

#include <numeric>

namespace headgate {
namespace {

template <class T>
void gather(const T* from, std::span<const std::uint32_t> rows, T* to) {
  for (const std::uint32_t row : rows) *to++ = from[row];
}

}  // namespace

void ColumnValues::resize(std::size_t rows) {
  present.resize(rows);
  visit([&](auto& values) { values.resize(rows); });
}

void ColumnValues::assign_nulls(std::size_t rows) {
  present.assign(rows, 0);
  visit([&](auto& values) { values.assign(rows, {}); });
}

void ColumnValues::assign_integer(std::size_t rows, std::int64_t value) {
  present.assign(rows, 1);
  integers.assign(rows, value);
}

void ColumnValues::append(const ColumnValues& from, std::span<const std::uint32_t> rows) {
  HG_ASSERT(type == from.type);
  gather(from.present.data(), rows, present.extend(rows.size()));
  visit([&]<class T>(Buffer<T>& to) {
    from.visit([&]<class U>(const Buffer<U>& values) {
      if constexpr (std::is_same_v<T, U>) gather(values.data(), rows, to.extend(rows.size()));
    });
  });
}

void ColumnValues::keep(std::span<const std::uint32_t> rows, std::size_t first) {
  gather(present.data(), rows, present.data() + first);
  visit([&](auto& values) { gather(values.data(), rows, values.data() + first); });
  resize(first + rows.size());
}

Batch::Batch(std::span<const ColumnType> types) {
  for (const ColumnType type : types) columns.push_back({.type = type});
}

void Batch::clear() {
  for (ColumnValues& column : columns) column.resize(0);
  arena.clear();
}

void Batch::keep(std::span<const std::uint32_t> rows, std::size_t first) {
  for (ColumnValues& column : columns) column.keep(rows, first);
}

void Batch::append_copy(const Batch& from, std::span<const std::uint32_t> rows) {
  HG_ASSERT(columns.size() == from.columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    ColumnValues& column = columns[index];
    const std::size_t first = column.texts.size();
    column.append(from.columns[index], rows);
    for (std::string_view& text : std::span(column.texts).subspan(first)) text = arena.copy(text);
  }
}

void Batch::append_copy(const Batch& from) {
  std::vector<std::uint32_t> rows(from.size());
  std::ranges::iota(rows, 0);
  append_copy(from, rows);
}

}  // namespace headgate
