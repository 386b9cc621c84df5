/*
 * JSON values in c2c's conventions, over jansson, and output of documents too large to hold.
 * Every function that is given a value takes over its reference, like json_pack()'s "o".
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/buffer.h"

/* "0x55d0c8a04040", because many readers hold only 53 bits of a number. */
json_t *json__hex(uint64_t address);

/* A name from anywhere, made safe and valid UTF-8; null for NULL. */
json_t *json__name(const char *name);

/* Null when not measured, never 0. */
json_t *json__count(bool measured, uint64_t count);
json_t *json__real(bool measured, double value);

json_t *json__ids(const int32_t *ids, size_t len);

/* Prints `value` on one line, as in JSON Lines. */
void json__print_line(json_t *value, FILE *out);
/* Prints `value` indented. */
void json__print(json_t *value, FILE *out);

/*
 * Prints a document piece by piece. Start from `{ .out = stream }`; closing the outermost container
 * ends the document. A `key` is a plain word, or NULL in an array and for the document itself.
 */
struct json_stream {
	FILE *out;
	struct buffer closers; /* the brackets still to be printed */
	bool has_members;      /* the innermost container does */
};

void json_stream__open_object(struct json_stream *stream, const char *key);
void json_stream__open_array(struct json_stream *stream, const char *key);
void json_stream__close(struct json_stream *stream);
void json_stream__put(struct json_stream *stream, const char *key, json_t *value);
