/*
 * Every form of C++'s operator new and operator delete, under its Itanium ABI name. Those of
 * jemalloc, tcmalloc and mimalloc do not call malloc(). The C++ runtime's own do, and are skipped
 * until that fails, so that a block is not tracked twice. No state is held across operator new, so
 * an exception can pass through.
 */
#include <stdlib.h>

#include "common/record/preload/next.h"
#include "common/record/preload/tracker.h"

#define DEFINE_NEW(symbol, call, aligned_to, parameters, arguments)                 \
	EXPORTED void *symbol parameters;                                           \
	void *symbol parameters                                                     \
	{                                                                           \
		bool is_plain = next__operators_are_plain && size && !(aligned_to); \
		void *block = LIKELY(is_plain) ? NEXT(malloc)(size) : NULL;         \
		if (UNLIKELY(!block))                                               \
			block = NEXT(symbol) arguments;                             \
		return tracker__allocated(block, size, aligned_to, call);           \
	}

#define DEFINE_DELETE(symbol, parameters, arguments)   \
	EXPORTED void symbol parameters;               \
	void symbol parameters                         \
	{                                              \
		tracker__releasing(block);             \
		if (LIKELY(next__operators_are_plain)) \
			NEXT(free)(block);             \
		else                                   \
			NEXT(symbol) arguments;        \
	}

/* clang-format off */
#define DEFINE_ALL_NEW(prefix, call) \
	DEFINE_NEW(prefix##m, call, 0, (size_t size), (size)) \
	DEFINE_NEW(prefix##mRKSt9nothrow_t, call, 0, (size_t size, const void *tag), (size, tag)) \
	DEFINE_NEW(prefix##mSt11align_val_t, call, alignment, \
		   (size_t size, size_t alignment), (size, alignment)) \
	DEFINE_NEW(prefix##mSt11align_val_tRKSt9nothrow_t, call, alignment, \
		   (size_t size, size_t alignment, const void *tag), (size, alignment, tag))

#define DEFINE_ALL_DELETE(prefix) \
	DEFINE_DELETE(prefix##Pv, (void *block), (block)) \
	DEFINE_DELETE(prefix##Pvm, (void *block, size_t size), (block, size)) \
	DEFINE_DELETE(prefix##PvRKSt9nothrow_t, (void *block, const void *tag), (block, tag)) \
	DEFINE_DELETE(prefix##PvSt11align_val_t, \
		      (void *block, size_t alignment), (block, alignment)) \
	DEFINE_DELETE(prefix##PvmSt11align_val_t, \
		      (void *block, size_t size, size_t alignment), (block, size, alignment)) \
	DEFINE_DELETE(prefix##PvSt11align_val_tRKSt9nothrow_t, \
		      (void *block, size_t alignment, const void *tag), (block, alignment, tag))
/* clang-format on */

DEFINE_ALL_NEW(_Znw, ALLOCATOR_NEW)
DEFINE_ALL_NEW(_Zna, ALLOCATOR_NEW_ARRAY)
DEFINE_ALL_DELETE(_Zdl)
DEFINE_ALL_DELETE(_Zda)
