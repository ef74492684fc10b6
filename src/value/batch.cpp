#include "value/batch.h"

namespace headgate {
namespace {

template <class T>
void gather(const T* from, std::span<const std::uint32_t> rows, T* to) {
  for (const std::uint32_t row : rows) *to++ = from[row];
}

/// Calls `use` with the array that each of two columns of one type picks.
void with_both(ColumnValues& one, const ColumnValues& other, auto use) {
  one.visit([&]<class T>(Buffer<T>& first) {
    other.visit([&]<class U>(const Buffer<U>& second) {
      if constexpr (std::is_same_v<T, U>) use(first, second);
    });
  });
}

void append_by(Batch& to, const Batch& from, auto append_column) {
  HG_ASSERT(to.columns.size() == from.columns.size());
  for (std::size_t index = 0; index < to.columns.size(); ++index) {
    ColumnValues& column = to.columns[index];
    const std::size_t first = column.texts.size();
    append_column(column, from.columns[index]);
    for (std::string_view& text : std::span(column.texts).subspan(first))
      text = to.arena.copy(text);
  }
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
  with_both(*this, from, [&](auto& to, const auto& values) {
    gather(values.data(), rows, to.extend(rows.size()));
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
  append_by(*this, from,
            [rows](ColumnValues& column, const ColumnValues& more) { column.append(more, rows); });
}

void Batch::append_copy(const Batch& from) {
  append_by(*this, from, [](ColumnValues& column, const ColumnValues& more) {
    HG_ASSERT(column.type == more.type);
    column.present.append(more.present);
    with_both(column, more, [](auto& to, const auto& values) { to.append(values); });
  });
}

}  // namespace headgate
