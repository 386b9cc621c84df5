/* The headers of a POSIX ustar archive, for plain files with short names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum {
	TAR_BLOCK_SIZE = 512,
	TAR_NAME_SIZE = 100,
	TAR_END_SIZE = 2 * TAR_BLOCK_SIZE, /* of the zeroes that end an archive */
};

enum tar_type {
	TAR_FILE,
	TAR_FOLDER,
	TAR_OTHER, /* a link, a device, or an extension of the format */
	TAR_END,
};

/* Its contents follow the header, padded to whole blocks. */
struct tar_member {
	enum tar_type type;
	char name[TAR_NAME_SIZE + 1];
	uint64_t size;
};

/* The header of a file that only its owner may read. */
void tar__encode(const char *name, uint64_t size, time_t modified, uint8_t block[TAR_BLOCK_SIZE]);

/* Fails if the block is no intact header. */
bool tar__decode(const uint8_t block[TAR_BLOCK_SIZE], struct tar_member *member);
