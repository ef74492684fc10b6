#include "net/trust_store.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>

#include "base/installation.h"
#include "base/secrets.h"

namespace headgate {
namespace {

constexpr std::array system_stores = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Arch
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat, Amazon
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};

std::string find_store() {
  for (const char* store : system_stores) {
    if (::access(store, R_OK) == 0) return store;
  }
  return installation_folder() / "ssl" / "cacert.pem";
}

}  // namespace

void choose_trust_store() {
  if (!environment_value(trust_store_variable).empty()) return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  ::setenv(trust_store_variable, find_store().c_str(), 1);
}

}  // namespace headgate
