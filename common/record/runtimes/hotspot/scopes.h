/*
 * From an address in compiled code to its method and line, and the calls that were inlined there.
 */
#pragma once

#include "common/record/runtimes/hotspot/blobs.h"
#include "common/record/runtimes/hotspot/methods.h"

struct scope_reader {
	const struct vm *vm;
	struct remote_cursor *remote;
	struct decoder *decoder;
	struct methods *methods;
};

/* `blob` is an nmethod. With `in_call`, `vaddr` is a return address less one. */
void scope_reader__describe(const struct scope_reader *reader, const struct blob *blob,
			    uint64_t vaddr, bool in_call, struct jit_payload *code);
