#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "follow/destination/settings.h"
#include "follow/destination/warehouse.h"
#include "net/http.h"

namespace headgate {

/// ClickHouse's HTTP interface. A missing table, database or role is Errc::not_found.
class ClickHouseClient {
 public:
  /// Contacts nothing.
  [[nodiscard]] static Result<ClickHouseClient> open(const WarehouseSettings& settings);

  void set_stop(std::stop_token stop) { stop_ = std::move(stop); }

  /// A statement without a result.
  [[nodiscard]] Status run(std::string_view sql) const;
  /// Every column must be a string.
  [[nodiscard]] Status query(const std::string& sql, const TextRowSink& sink) const;
  /// The same for a small result, in which null is the empty text.
  [[nodiscard]] Result<std::vector<std::vector<std::string>>> query(const std::string& sql) const;
  /// Inserts a file as one block, so whole or not at all, unless the table has seen the token.
  /// If no key can repeat in the file, the server is spared its search for those that do.
  [[nodiscard]] Status insert(const std::string& table, std::string_view parquet,
                              const std::string& token, bool may_repeat_keys) const;

 private:
  [[nodiscard]] HttpRequest request(std::string_view body, NamedValues parameters) const;
  [[nodiscard]] Status exchange(const HttpRequest& request) const;

  HttpClient http_;
  std::string endpoint_;
  NamedValues credentials_;
  std::stop_token stop_;
};

}  // namespace headgate
