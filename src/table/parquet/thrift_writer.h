#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace headgate {

/// Writes structs in Thrift's compact protocol. A number is the id of a field of the open struct.
class ThriftWriter {
 public:
  using Fields = std::function<void()>;
  enum class Element : std::uint8_t { int32, bytes, structure };

  ThriftWriter();
  ~ThriftWriter();

  void flag(int id, bool value);
  void int32(int id, std::int64_t value);
  void int64(int id, std::uint64_t value);
  void bytes(int id, std::string_view value);
  void structure(int id, const Fields& fields = {});

  /// So many elements must follow.
  void list(int id, Element element, std::size_t size);
  /// Each of these is an element, or stands alone.
  void int32(std::int32_t value);
  void bytes(std::string_view value);
  void structure(const Fields& fields);
  /// Elements that another writer wrote.
  void append(const ThriftWriter& elements);

  /// Valid until the next write.
  [[nodiscard]] std::string_view written() const;
  void clear();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headgate
