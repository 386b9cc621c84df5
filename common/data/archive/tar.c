#include "common/data/archive/tar.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tar.h>

#include "common/base/compiler.h"

enum {
	NUMBER_SIZE = 12,
	/* The first byte of a number too large for octal digits, as GNU tar and bsdtar have it. */
	BINARY_NUMBER = 0x80,
};

#define MAX_OCTAL UINT64_C(077777777777)

struct header {
	char name[TAR_NAME_SIZE];
	char mode[8];
	char uid[8];
	char gid[8];
	char size[NUMBER_SIZE];
	char modified[NUMBER_SIZE];
	char checksum[8];
	char type;
	char link[TAR_NAME_SIZE];
	char magic[TMAGLEN];
	char version[TVERSLEN];
	char owners_and_device[80];
	char prefix[155];
	char padding[12];
};

static_assert(sizeof(struct header) == TAR_BLOCK_SIZE, "a header fills one block");

static unsigned checksum_of(struct header header)
{
	memset(header.checksum, ' ', sizeof(header.checksum));
	unsigned sum = 0;
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	return sum;
}

static void put_number(char field[NUMBER_SIZE], uint64_t number)
{
	if (number <= MAX_OCTAL) {
		char digits[2 * NUMBER_SIZE]; /* as gcc cannot tell that they fit */
		snprintf(digits, sizeof(digits), "%011" PRIo64, number);
		memcpy(field, digits, NUMBER_SIZE);
		return;
	}
	uint64_t big_endian = htobe64(number);
	field[0] = (char)BINARY_NUMBER;
	memcpy(field + NUMBER_SIZE - sizeof(big_endian), &big_endian, sizeof(big_endian));
}

void tar__encode(const char *name, uint64_t size, time_t modified, uint8_t block[TAR_BLOCK_SIZE])
{
	struct header header = { .mode = "0000600",
				 .uid = "0000000",
				 .gid = "0000000",
				 .type = REGTYPE,
				 .magic = TMAGIC,
				 .version = { '0', '0' } };
	assert(strlen(name) < sizeof(header.name));
	snprintf(header.name, sizeof(header.name), "%s", name);
	put_number(header.size, size);
	put_number(header.modified, MAX(modified, 0));
	snprintf(header.checksum, sizeof(header.checksum), "%06o ", checksum_of(header) & 0777777);
	memcpy(block, &header, sizeof(header));
}

/* UINT64_MAX stands for anything larger. */
static uint64_t take_number(const char *field, size_t size)
{
	if ((uint8_t)*field != BINARY_NUMBER) {
		char digits[NUMBER_SIZE + 1] = "";
		memcpy(digits, field, size);
		return strtoull(digits, NULL, 8);
	}
	uint64_t number = 0;
	for (size_t i = 1; i < size; i++) {
		if (number > UINT64_MAX >> 8)
			return UINT64_MAX;
		number = number << 8 | (uint8_t)field[i];
	}
	return number;
}

static enum tar_type type_of(const struct header *header)
{
	if (*header->prefix)
		return TAR_OTHER;
	if (header->type == REGTYPE || header->type == AREGTYPE)
		return TAR_FILE;
	return header->type == DIRTYPE ? TAR_FOLDER : TAR_OTHER;
}

bool tar__decode(const uint8_t block[TAR_BLOCK_SIZE], struct tar_member *member)
{
	static const uint8_t zeroes[TAR_BLOCK_SIZE];
	*member = (struct tar_member){ .type = TAR_END };
	if (memcmp(block, zeroes, sizeof(zeroes)) == 0)
		return true;
	struct header header;
	memcpy(&header, block, sizeof(header));
	member->type = type_of(&header);
	member->size = take_number(header.size, sizeof(header.size));
	memcpy(member->name, header.name, sizeof(header.name));
	/* GNU tar ends the magic with a space. */
	return memcmp(header.magic, TMAGIC, strlen(TMAGIC)) == 0 &&
	       take_number(header.checksum, sizeof(header.checksum)) == checksum_of(header);
}
