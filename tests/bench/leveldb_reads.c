// build: cc -O2 -g -pthread -lleveldb
// leveldb_reads FOLDER [fill]: two threads read random keys of a LevelDB database, or one fills it.
#include <leveldb/c.h>
#include <pthread.h>

#include "../programs/busy.h"

enum {
	NR_KEYS = 200000,
	NR_READS = 500000,
	KEY_SIZE = 16,
	VALUE_SIZE = 100,
};

static leveldb_t *database;

static void make_key(char key[KEY_SIZE + 1], unsigned number)
{
	snprintf(key, KEY_SIZE + 1, "%016u", number);
}

static void fill(void)
{
	leveldb_writeoptions_t *options = leveldb_writeoptions_create();
	char key[KEY_SIZE + 1], value[VALUE_SIZE] = "", *error = NULL;
	for (unsigned i = 0; i < NR_KEYS && !error; i++) {
		make_key(key, i);
		leveldb_put(database, options, key, KEY_SIZE, value, sizeof(value), &error);
	}
	CHECK(!error);
	leveldb_compact_range(database, NULL, 0, NULL, 0);
}

static void *read_keys(void *seed)
{
	leveldb_readoptions_t *options = leveldb_readoptions_create();
	unsigned state = (uintptr_t)seed;
	char key[KEY_SIZE + 1], *error = NULL;
	for (int i = 0; i < NR_READS; i++) {
		size_t size;
		make_key(key, rand_r(&state) % NR_KEYS);
		char *value = leveldb_get(database, options, key, KEY_SIZE, &size, &error);
		CHECK(value);
		leveldb_free(value);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	leveldb_options_t *options = leveldb_options_create();
	leveldb_options_set_create_if_missing(options, 1);
	char *error = NULL;
	database = leveldb_open(options, argv[1], &error);
	CHECK(database);
	if (argc > 2) {
		fill();
	} else {
		pthread_t other;
		CHECK(pthread_create(&other, NULL, read_keys, (void *)1) == 0);
		read_keys((void *)2);
		pthread_join(other, NULL);
	}
	leveldb_close(database);
}
