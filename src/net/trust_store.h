#pragma once

namespace headgate {

/// Names the certificates that every TLS client trusts by default. Whoever has set it decides.
inline constexpr const char* trust_store_variable = "SSL_CERT_FILE";

/// Sets that variable, if it is unset, to the system's store, or else to the one that came with our
/// libraries. Their own default is a path from where they were built or first installed. Call it
/// before any thread starts.
void choose_trust_store();

}  // namespace headgate
