#include "table/parquet/thrift_writer.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <array>
#include <string>
#include <utility>

namespace headgate {

namespace thrift = apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;

struct ThriftWriter::State {
  std::shared_ptr<TMemoryBuffer> buffer = std::make_shared<TMemoryBuffer>();
  thrift::TCompactProtocolT<TMemoryBuffer> protocol{buffer};

  auto& field(int id, thrift::TType type) {
    protocol.writeFieldBegin("", type, static_cast<std::int16_t>(id));
    return protocol;
  }
};

ThriftWriter::ThriftWriter() : state_(std::make_unique<State>()) {}

ThriftWriter::~ThriftWriter() = default;

void ThriftWriter::flag(int id, bool value) {
  state_->field(id, thrift::T_BOOL).writeBool(value);
}

void ThriftWriter::int32(int id, std::int64_t value) {
  state_->field(id, thrift::T_I32).writeI32(static_cast<std::int32_t>(value));
}

void ThriftWriter::int64(int id, std::uint64_t value) {
  state_->field(id, thrift::T_I64).writeI64(static_cast<std::int64_t>(value));
}

void ThriftWriter::bytes(int id, std::string_view value) {
  state_->field(id, thrift::T_STRING);
  bytes(value);
}

void ThriftWriter::structure(int id, const Fields& fields) {
  state_->field(id, thrift::T_STRUCT);
  structure(fields);
}

void ThriftWriter::list(int id, Element element, std::size_t size) {
  constexpr std::array types = {thrift::T_I32, thrift::T_STRING, thrift::T_STRUCT};
  state_->field(id, thrift::T_LIST).writeListBegin(types.at(std::to_underlying(element)), size);
}

void ThriftWriter::int32(std::int32_t value) {
  state_->protocol.writeI32(value);
}

void ThriftWriter::bytes(std::string_view value) {
  state_->protocol.writeBinary(std::string(value));
}

void ThriftWriter::structure(const Fields& fields) {
  state_->protocol.writeStructBegin("");
  if (fields) fields();
  state_->protocol.writeFieldStop();
  state_->protocol.writeStructEnd();
}

void ThriftWriter::append(const ThriftWriter& elements) {
  const std::string_view text = elements.written();
  state_->buffer->write(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
}

std::string_view ThriftWriter::written() const {
  std::uint8_t* data = nullptr;
  std::uint32_t size = 0;
  state_->buffer->getBuffer(&data, &size);
  return {reinterpret_cast<const char*>(data), size};
}

void ThriftWriter::clear() {
  state_->buffer->resetBuffer();
}

}  // namespace headgate
