/* Stands in for the preloaded library until that is part of the build. */
#pragma once

#include "common/record/preload.h"

#define preload__new(options, result) \
	((void)(options), error__new("this build has no preloaded library"))
#define preload__free(preload) (void)(preload)
#define preload__enter_child(preload) (void)(preload)
#define preload__wakeup_fd(preload) -1
#define preload__drain(preload, ...) ((void)(__VA_ARGS__), (struct error *)NULL)
#define preload__annotate(preload, evlist, record, ...) \
	((void)(record), (void)(__VA_ARGS__), (struct error *)NULL)
#define preload__thread_pointer(preload, tid) 0
#define preload__trouble(preload) NULL
#define preload__is_loaded(preload) false
#define preload__owns_path(path) false

#undef vec__for_each
#define vec__for_each(item, vec) \
	for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->len; item++)
