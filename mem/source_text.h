/* The parts of a data source word, as text. */
#pragma once

#include "common/base/buffer.h"

void source_text__level(uint64_t data_src, struct buffer *out);
void source_text__snoop(uint64_t data_src, struct buffer *out);
void source_text__tlb(uint64_t data_src, struct buffer *out);
void source_text__blocked(uint64_t data_src, struct buffer *out);
