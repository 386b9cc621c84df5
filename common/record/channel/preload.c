#include "common/record/channel/preload.h"

#include <sys/stat.h>

#include "common/record/channel/files.h"
#include "common/record/channel/recipes.h"
#include "common/record/channel/signal_ticks.h"
#include "common/record/heap/notes.h"
#include "common/record/preload/program.h"
#include "common/record/preload/seccomp.h"

#define LAUNCH_PATIENCE_NS NS_PER_SECOND

enum {
	LAUNCH_POLL_US = 1000,
	/* About a gigabyte of the recorder's memory. */
	MAX_LIVE_BLOCKS = 8 << 20,
};

struct preload {
	enum program_kind program_kind;
	struct preload_files files;
	struct roster roster;
	struct heap_ledger ledger;
	struct timeline *timeline;
	struct signal_ticks *ticks; /* NULL without sampling */
	bool is_draining;
	struct buffer payload;
};

static struct error *open_channel(struct preload *preload, const struct preload_options *options)
{
	struct error *err = preload_files__init(&preload->files);
	if (err)
		return err;
	struct stat namespace = { 0 };
	stat("/proc/self/ns/pid", &namespace);
	struct channel *channel = preload->files.channel;
	channel->settings = (struct channel_settings){
		.magic = CHANNEL_MAGIC,
		.pid_namespace = namespace.st_ino,
		.recorder_pid = getpid(),
		.track_heap = options->track_heap,
		.call_chains = options->call_chains,
		.probe_size = options->probe_size,
		.nr_seccomp_filters = seccomp__count_filters(),
	};
	roster__init(&preload->roster, channel);
	if (!options->tick_hz)
		return NULL;
	return signal_ticks__new(options->tick_hz, &channel->settings, &preload->ticks);
}

struct error *preload__new(const struct preload_options *options, struct preload **result)
{
	AUTO(preload) *preload = xcalloc(1, sizeof(*preload));
	if (options->program)
		preload->program_kind = program__kind_of_command(options->program);
	preload->ledger.max_blocks = MAX_LIVE_BLOCKS;
	preload->timeline = timeline__new(&preload->ledger);
	struct error *err = open_channel(preload, options);
	if (!err)
		*result = TAKE(preload);
	return error__wrap(err, "preloading c2c's library");
}

void preload__close(struct preload *preload)
{
	preload->files.channel->closed = true;
}

/* A loader that found the library gone would print an error. */
static void wait_for_launches(const struct channel *channel)
{
	uint64_t deadline_ns = MIN(channel->latest_launch_ns, clock__now_ns()) + LAUNCH_PATIENCE_NS;
	while (channel->nr_launches && clock__now_ns() < deadline_ns)
		usleep(LAUNCH_POLL_US);
}

void preload__free(struct preload *preload)
{
	if (!preload)
		return;
	if (preload->files.channel) {
		preload__close(preload);
		wait_for_launches(preload->files.channel);
	}
	signal_ticks__free(preload->ticks);
	timeline__free(preload->timeline);
	vec__exit(&preload->ledger.releases);
	roster__exit(&preload->roster);
	preload_files__exit(&preload->files);
	buffer__exit(&preload->payload);
	free(preload);
}

void preload__enter_child(const struct preload *preload)
{
	if (preload->program_kind != PROGRAM_FOREIGN)
		preload_files__export(&preload->files);
}

int preload__wakeup_fd(const struct preload *preload)
{
	return preload->ticks ? signal_ticks__wakeup_fd(preload->ticks) : -1;
}

static void collect(struct preload *preload)
{
	roster__update(&preload->roster);
	timeline__collect(preload->timeline, &preload->roster);
}

struct error *preload__drain(struct preload *preload, const struct record_sink *sink)
{
	roster__find_ended(&preload->roster);
	collect(preload);
	preload->is_draining = true;
	struct error *err =
		preload->ticks ? signal_ticks__send(preload->ticks, &preload->roster, sink) : NULL;
	preload->is_draining = false;
	timeline__end_round(preload->timeline, &preload->roster);
	roster__dismiss_ended(&preload->roster);
	return err;
}

/* Returns the stamp of that moment. */
static uint64_t advance_to(struct preload *preload, uint64_t time_ns)
{
	if (time_ns > preload->roster.horizon.time_ns && !preload->is_draining)
		collect(preload);
	uint64_t stamp = stamp_clock__to_stamp(&preload->roster.clock, time_ns);
	timeline__advance(preload->timeline, stamp);
	return stamp;
}

struct error *preload__annotate(struct preload *preload, const struct evlist *evlist,
				const struct record *record, const struct record_sink *sink)
{
	if (!record->time_ns)
		return NULL;
	uint64_t stamp = advance_to(preload, record->time_ns);
	/* An exec that the library itself has reported needs no such care. */
	if (record->kind == RECORD_COMM && record->comm.exec && !preload->ticks)
		timeline__note_exec(preload->timeline, record->comm.pid, stamp);
	struct heap_notes notes = {
		.roster = &preload->roster,
		.timeline = preload->timeline,
		.ledger = &preload->ledger,
		.evlist = evlist,
		.sink = sink,
		.payload = &preload->payload,
	};
	return heap_notes__precede(&notes, record, stamp);
}

uint64_t preload__thread_pointer(struct preload *preload, int32_t tid, uint64_t time_ns)
{
	advance_to(preload, time_ns);
	const struct traced_thread *thread = timeline__find_thread(preload->timeline, tid);
	return thread ? thread->facts.thread_pointer : 0;
}

void preload__teach(struct preload *preload, const struct sample *tick, const struct regs *regs,
		    const struct inferred_access *charged)
{
	recipes__learn(preload->files.channel, HOST_ARCH, tick, regs, charged);
}

const char *preload__probe_trouble(const struct preload *preload)
{
	if (preload->files.channel->troubles & TROUBLE_NO_PROBES)
		return "a seccomp filter may forbid the program to call process_vm_readv";
	return NULL;
}

bool preload__is_loaded(const struct preload *preload)
{
	return preload->files.channel->nr_images;
}

const char *preload__obstacle(const struct preload *preload)
{
	switch (preload->program_kind) {
	case PROGRAM_FOREIGN:
		return "c2c's library cannot load into a program for another architecture or libc";
	case PROGRAM_STATIC:
		return "c2c's library cannot load into a static program; link it dynamically";
	case PROGRAM_PRIVILEGED:
		return "c2c's library cannot load into a set-ID program; record a plain copy";
	default:
		return NULL;
	}
}

static const struct {
	enum channel_trouble trouble;
	const char *text;
} trouble_texts[] = {
	{ TROUBLE_NO_MEMORY, "c2c's library stayed idle in a process with too little address space "
			     "for it; raise ulimit -v and -d to 4 GiB" },
	{ TROUBLE_LOCKED_MEMORY, "c2c's library stayed idle in a process that could not lock its "
				 "memory beside the library's; raise ulimit -l by 256 MiB" },
	{ TROUBLE_PID_NAMESPACE,
	  "c2c's library stayed idle in another PID namespace; run c2c inside it" },
	{ TROUBLE_NO_TIMER,
	  "some threads were not sampled, because they could not create a timer; raise ulimit -i" },
	{ TROUBLE_TOO_MANY_THREADS,
	  "c2c's library follows 4096 threads at a time, and left out the rest" },
	{ TROUBLE_REPORTS_DROPPED,
	  "the program allocated faster than c2c could follow, so some heap blocks have no name" },
	{ TROUBLE_PROGRAM_LEFT_OUT,
	  "c2c's library could not load into a program that the command ran (static, setuid, "
	  "another user's, or without LD_PRELOAD); record that program directly" },
};

const char *preload__trouble(const struct preload *preload)
{
	for (size_t i = 0; i < ARRAY_SIZE(trouble_texts); i++) {
		if (preload->files.channel->troubles & trouble_texts[i].trouble)
			return trouble_texts[i].text;
	}
	if (!preload__is_loaded(preload) && !preload__obstacle(preload))
		return "c2c's library did not load into the program, which may be privileged, "
		       "short of address space, or have died as it started";
	if (preload->ledger.overflowed)
		return "c2c follows 8 million live heap blocks, and gave the rest no name";
	return NULL;
}
