#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/home_pool.h"
#include "server/capacity.h"
#include "server/disk_room.h"
#include "server/exchange.h"
#include "server/listener.h"
#include "server/route.h"

namespace headgate {

/// Does for every route what route.h promises. Thread-safe.
class Router {
 public:
  Router(std::vector<Route> routes, HomePool& homes, std::size_t requests_max, DiskRoom& disk);

  [[nodiscard]] PutOff answer(Exchange& exchange);

 private:
  class Call;

  [[nodiscard]] bool may_log_refusal(const std::string& app, Micros now);

  std::vector<Route> routes_;
  HomePool& homes_;
  Capacity capacity_;
  DiskRoom& disk_;
  std::mutex mutex_;
  Micros refusals_minute_ = 0;
  std::map<std::string, int> refusals_;
};

}  // namespace headgate
