#include "common/resolve/binary/system_code.h"

#include <fnmatch.h>
#include <stddef.h>

static bool matches_any(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

/* clang-format off */
static const char *const libraries[] = {
	"libc.so*", "libc-[0-9]*", "libc.musl*", "libm.so*", "libm-[0-9]*", "libpthread[.-]*",
	"librt[.-]*", "libdl[.-]*", "ld-linux*", "ld-musl*", "ld-[0-9]*", "ld64.so*",
	"libstdc++.so*", "libc++.so*", "libc++abi.so*", "libgcc_s[.-]*", "libatomic.so*",
	"libgomp[.-]*", "libomp[.-]*", "libiomp5.so*", "libtbb*.so*", "libgfortran.so*",
	"libstd-*.so", "libjemalloc*.so*", "libtcmalloc*.so*", "libmimalloc*.so*",
	"lib[alt]san.so*", "libclang_rt.*", "*c2c-preload*", NULL,
};

static const char *const source_files[] = {
	"/usr/include/*", "/usr/local/include/*", "/usr/*-linux-*/include/*",
	"*/sysroot/usr/include/*",
	"*/include/c++/*", "*/lib/gcc/*", "*/lib/gcc-cross/*", "*/lib/clang/*", "*/lib64/clang/*",
	"*/libstdc++-v3/*", "*/libgcc/*", "*/libatomic/*", "*/libgomp/*", "*/compiler-rt/lib/*",
	"*/sysdeps/*", "*/nptl/*",
	"/rustc/*", "/rust/deps/*", "/usr/src/rustc-*", "*/lib/rustlib/src/*",
	"*library/core/src/*", "*library/alloc/src/*", "*library/std/src/*", NULL,
};

static const char *const functions[] = {
	"std::*", "__gnu_cxx::*", "__cxxabiv1::*", "operator new*", "operator delete*", "__cxa_*",
	"core::*", "alloc::*", "<std::*", "<core::*", "<alloc::*", "__rust_*", "__rdl_*",
	"__aarch64_*", "__atomic_*", "__sync_*", "__libc_*", "__GI_*", "_IO_*",
	"__lll_*", "__futex_*",
	"pthread_*", "__pthread_*", "___pthread_*", "sem_wait", "sem_post", "__new_sem_*",
	"__mem*", "__str*", "memcpy", "memmove", "memset", "memcmp", "__random*",
	"malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign", "_int_malloc",
	"_int_free", "start_thread", "clone", "clone3", "__clone*", "_start", "GOMP_*", "gomp_*",
	"__kmp*", NULL,
};
/* clang-format on */

bool system_code__is_library(const char *name)
{
	return matches_any(name, libraries);
}

bool system_code__is_source_file(const char *path)
{
	return matches_any(path, source_files);
}

bool system_code__is_function(const char *name)
{
	return matches_any(name, functions);
}
