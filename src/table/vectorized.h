#pragma once

/// Compiles a function of plain loops once for each generation of vector instructions; the loader
/// picks among them. Thread sanitizers cannot run the code that picks.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define HG_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define HG_VECTORIZED
#endif
