#pragma once

/*
 * A C++ or Rust symbol as people write it, without parameter lists or hashes. NULL if it is not
 * mangled. The caller frees it.
 */
char *demangle(const char *name);
