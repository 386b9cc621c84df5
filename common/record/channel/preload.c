#include "common/record/channel/preload.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/record/channel/door.h"
#include "common/record/channel/library_file.h"
#include "common/record/channel/recipes.h"
#include "common/record/channel/signal_ticks.h"
#include "common/record/heap/notes.h"
#include "common/record/heap/unreported.h"
#include "common/record/preload/program.h"
#include "common/record/preload/seccomp.h"

/* The C linker makes a dynamic program, whose threads come from pthread_create(). */
#define GO_OBSTACLE                                                                               \
	"c2c's library cannot load into a static Go program; build with `CGO_ENABLED=1 go build " \
	"-ldflags=all=-linkmode=external`, or give `go run` or `go test` that flag"

enum {
	LAUNCH_PATIENCE_US = 200 * 1000,
	/* About a gigabyte of the recorder's memory. */
	MAX_LIVE_BLOCKS = 8 << 20,
};

struct preload {
	enum program_kind program_kind;
	struct channel_settings settings;
	struct library_file library;
	struct door door;
	struct registry registry;
	struct heap_ledger ledger;
	struct timeline *timeline;
	struct signal_ticks *ticks; /* NULL without sampling */
	bool is_draining;
	struct buffer payload;
};

static struct error *check_surroundings(void)
{
	char number[16] = "";
	if (readlink("/proc/self", number, sizeof(number) - 1) <= 0 ||
	    strtol(number, NULL, 10) != getpid())
		return error__new("/proc is missing or shows another PID namespace; mount it anew");
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(struct channel))
		return error__new(
			"its shared memory exceeds the limit on file size; raise ulimit -f");
	return NULL;
}

static struct error *prepare(struct preload *preload, const struct preload_options *options)
{
	struct stat namespace = { 0 };
	stat("/proc/self/ns/pid", &namespace);
	preload->settings = (struct channel_settings){
		.pid_namespace = namespace.st_ino,
		.recorder_pid = getpid(),
		.track_heap = options->track_heap,
		.call_chains = options->call_chains,
		.probe_size = options->probe_size,
		.nr_seccomp_filters = seccomp__count_filters(OWN_STATUS),
	};
	registry__init(&preload->registry, &preload->settings);
	struct error *err = check_surroundings() ?: library_file__init(&preload->library);
	if (!err)
		err = door__init(&preload->door, &preload->settings);
	if (err || !options->tick_hz)
		return err;
	return signal_ticks__new(options->tick_hz, &preload->settings, &preload->ticks);
}

struct error *preload__new(const struct preload_options *options, struct preload **result)
{
	AUTO(preload) *preload = xcalloc(1, sizeof(*preload));
	preload->library.memory_fd = preload->door.fd = -1;
	if (options->program)
		preload->program_kind = program__kind_of_command(options->program);
	preload->ledger.max_blocks = MAX_LIVE_BLOCKS;
	preload->timeline = timeline__new(&preload->ledger);
	struct error *err = prepare(preload, options);
	if (!err)
		*result = TAKE(preload);
	return error__wrap(err, "preloading c2c's library");
}

static void admit_members(struct preload *preload)
{
	struct member *member;
	for (int i = 0; i < SOMAXCONN && (member = door__admit(&preload->door)); i++)
		registry__add(&preload->registry, member);
}

void preload__close(struct preload *preload)
{
	door__close(&preload->door);
	admit_members(preload);
	vec__for_each(member, &preload->registry.members)
		(*member)->channel->closed = true;
}

/* A process that runs on may just have found the door open, and its loader needs the file. */
static void wait_for_launches(const struct registry *registry)
{
	vec__for_each(member, &registry->members) {
		if (kill((*member)->image.pid, 0) == 0) {
			usleep(LAUNCH_PATIENCE_US);
			return;
		}
	}
}

void preload__free(struct preload *preload)
{
	if (!preload)
		return;
	preload__close(preload);
	if (preload->library.memory_fd >= 0)
		wait_for_launches(&preload->registry);
	signal_ticks__free(preload->ticks);
	timeline__free(preload->timeline);
	vec__exit(&preload->ledger.releases);
	registry__exit(&preload->registry);
	door__exit(&preload->door);
	library_file__exit(&preload->library);
	buffer__exit(&preload->payload);
	free(preload);
}

static void export_settings(const struct channel_settings *settings)
{
	const uint8_t *bytes = (const uint8_t *)settings;
	char text[2 * sizeof(*settings) + 1] = "";
	for (size_t i = 0; i < sizeof(*settings); i++) {
		text[2 * i] = (char)('a' + (bytes[i] >> 4));
		text[2 * i + 1] = (char)('a' + (bytes[i] & 0xf));
	}
	setenv(CHANNEL_VARIABLE, text, true);
}

static bool is_static(enum program_kind kind)
{
	return kind == PROGRAM_STATIC || kind == PROGRAM_STATIC_GO;
}

void preload__enter_child(const struct preload *preload)
{
	/* A static program would hand on a name that ends with the recorder. */
	if (preload->program_kind == PROGRAM_FOREIGN ||
	    (is_static(preload->program_kind) && preload->library.memory_fd >= 0))
		return;
	library_file__export(&preload->library);
	export_settings(&preload->settings);
}

int preload__wakeup_fd(const struct preload *preload)
{
	return preload->ticks ? signal_ticks__wakeup_fd(preload->ticks) : -1;
}

static void collect(struct preload *preload)
{
	admit_members(preload);
	registry__update(&preload->registry);
	timeline__collect(preload->timeline, &preload->registry);
}

struct error *preload__drain(struct preload *preload, const struct record_sink *sink)
{
	admit_members(preload);
	registry__find_ended(&preload->registry);
	vec__for_each(member, &preload->registry.members)
		channel__end_epoch((*member)->channel, &preload->settings);
	collect(preload);
	preload->is_draining = true;
	struct error *err = preload->ticks
				    ? signal_ticks__send(preload->ticks, &preload->registry, sink)
				    : NULL;
	preload->is_draining = false;
	timeline__end_round(preload->timeline, &preload->registry);
	registry__dismiss_ended(&preload->registry);
	return err;
}

/* Returns the stamp of that moment. */
static uint64_t advance_to(struct preload *preload, uint64_t time_ns)
{
	if (time_ns > preload->registry.horizon.time_ns && !preload->is_draining)
		collect(preload);
	uint64_t stamp = stamp_clock__to_stamp(&preload->registry.clock, time_ns);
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
		.registry = &preload->registry,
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

/* Under a container's filter, the handler cannot tell that its thread has gained another. */
static void look_for_unseen_filter(const struct preload *preload, struct channel *channel,
				   int32_t tid)
{
	int32_t nr_own = preload->settings.nr_seccomp_filters;
	if (nr_own <= 0 || (channel->troubles & TROUBLE_NO_PROBES))
		return;
	AUTO_FREE char *path = xasprintf("/proc/%d/status", tid);
	if (seccomp__count_filters(path) > nr_own)
		channel__note_trouble(channel, TROUBLE_NO_PROBES);
}

void preload__teach(struct preload *preload, const struct sample *tick, const struct regs *regs,
		    const struct inferred_access *charged)
{
	const struct traced_image *image = timeline__find_image(preload->timeline, tick->pid);
	if (!image)
		return;
	look_for_unseen_filter(preload, image->member->channel, tick->tid);
	recipes__learn(image->member->channel, HOST_ARCH, tick, regs, charged);
}

void preload__note_move(struct preload *preload, const struct sample *sample)
{
	const struct traced_image *image = timeline__find_image(preload->timeline, sample->pid);
	uint64_t stamp = stamp_clock__to_stamp(&preload->registry.clock, sample->time_ns);
	if (image)
		unreported__want(&image->member->channel->shadow, sample->vaddr, stamp);
}

static uint32_t troubles_of(const struct preload *preload)
{
	return preload->registry.troubles | preload->door.troubles;
}

const char *preload__probe_trouble(const struct preload *preload)
{
	if (troubles_of(preload) & TROUBLE_NO_PROBES)
		return "a seccomp filter may forbid the program to call process_vm_readv";
	return NULL;
}

bool preload__is_loaded(const struct preload *preload)
{
	return preload->door.nr_joined;
}

const char *preload__obstacle(const struct preload *preload)
{
	switch (preload->program_kind) {
	case PROGRAM_FOREIGN:
		return "c2c's library cannot load into a program for another architecture or libc";
	case PROGRAM_STATIC:
		return "c2c's library cannot load into a static program; link it dynamically";
	case PROGRAM_STATIC_GO:
		/* Go's heap is its own, so only the sampler has any use for the library. */
		return preload->ticks ? GO_OBSTACLE : NULL;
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
	{ TROUBLE_SECCOMP, "c2c's library stood aside in a process that set up a seccomp "
			   "sandbox; turn the program's sandbox off to record it in full" },
	{ TROUBLE_NO_COUNTER,
	  "c2c's library stood aside in a process that disabled the time-stamp counter" },
	{ TROUBLE_NO_MEMORY, "c2c's library stood aside in a process with too little address space "
			     "for it; raise ulimit -v and -d to 4 GiB or more" },
	{ TROUBLE_LOCKED_MEMORY, "c2c's library stood aside in a process that could not lock its "
				 "memory beside the library's; raise ulimit -l by 256 MiB" },
	{ TROUBLE_NO_CHANNEL, "c2c's library stood aside in a process that could not share memory "
			      "with the recorder; raise ulimit -n and -f" },
	{ TROUBLE_PID_NAMESPACE,
	  "c2c's library stood aside in another PID namespace; run c2c inside it" },
	{ TROUBLE_NO_TIMER,
	  "some threads were not sampled, because they could not create a timer; raise ulimit -i" },
	{ TROUBLE_TOO_MANY_THREADS,
	  "c2c's library follows 4096 threads at a time, and left out the rest" },
	{ TROUBLE_REPORTS_DROPPED,
	  "the program allocated faster than c2c could follow, so some heap blocks have no name" },
	{ TROUBLE_PROGRAM_LEFT_OUT,
	  "c2c's library could not load into a program that the command ran (static, setuid, "
	  "sandboxed, or without LD_PRELOAD); record that program directly" },
};

const char *preload__trouble(const struct preload *preload)
{
	for (size_t i = 0; i < ARRAY_SIZE(trouble_texts); i++) {
		if (troubles_of(preload) & trouble_texts[i].trouble)
			return trouble_texts[i].text;
	}
	if (preload->ticks && troubles_of(preload) & TROUBLE_GO_LEFT_OUT)
		return GO_OBSTACLE;
	if (!preload__is_loaded(preload) && preload->program_kind == PROGRAM_ORDINARY)
		return "c2c's library did not load into the program, which may be privileged, "
		       "short of address space, or have died as it started";
	if (preload->ledger.overflowed)
		return "c2c follows 8 million live heap blocks, and gave the rest no name";
	return NULL;
}
