/*
 * Writes a perf.data shaped like that of `perf c2c record` on a multi-socket Skylake server, and
 * prints the totals that a correct analysis must find in it.
 *
 * Every process runs one thread on each CPU and owns an anonymous heap. A few hot lines are falsely
 * shared by all of its threads; the other lines never move between caches. The same options always
 * give the same samples.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/data/writer.h"
#include "common/resolve/binary/elf_file.h"

#define MEM(field, value) PERF_MEM_S(field, value)
#define LOAD_HIT (MEM(OP, LOAD) | MEM(LVL, HIT) | MEM(TLB, HIT) | MEM(TLB, L1) | MEM(TLB, L2))
#define LOCAL(level, number) (LOAD_HIT | MEM(LVL, level) | MEM(LVLNUM, number))
#define REMOTE(number) (LOAD_HIT | MEM(REMOTE, REMOTE) | MEM(LVLNUM, number))
#define STORE(outcome)                                                                       \
	(MEM(OP, STORE) | MEM(LVL, L1) | MEM(LVL, outcome) | MEM(SNOOP, NA) | MEM(TLB, NA) | \
	 MEM(LVLNUM, NA))
#define SNOOP_PEER (UINT64_C(2) << PERF_MEM_SNOOPX_SHIFT)

#define NODE_BYTES (UINT64_C(64) << 30)
#define BLOCK_BYTES (UINT64_C(2) << 30)
#define START_NS UINT64_C(1000000000000)

enum {
	LINE = 64,
	PAGE = 4096,
	FIRST_PID = 10000,
	FIRST_ID = 100,
	SAMPLES_PER_DRAIN = 512,
	MAX_DEPTH = 127,
};

enum source {
	L1,
	LFB,
	L2,
	L3,
	LOCAL_DRAM,
	REMOTE_DRAM,
	LOCAL_HITM,
	REMOTE_HITM,
	STORE_HIT,
	STORE_MISS,
	NR_SOURCES,
};

/* How a load from another core's cache is written. */
enum encoding {
	ENCODING_SKYLAKE,
	ENCODING_IVY_BRIDGE, /* without the remote bit, which makes perf count a load twice */
	ENCODING_PEER,	     /* as on Arm */
};

static struct {
	const char *name;
	uint64_t data_src;
	uint64_t min_cycles;
	uint64_t count;
} sources[] = {
	[L1] = { "l1_hit", LOCAL(L1, L1) | MEM(SNOOP, NONE), .min_cycles = 31 },
	[LFB] = { "lfb_hit", LOCAL(LFB, LFB) | MEM(SNOOP, NONE), .min_cycles = 60 },
	[L2] = { "l2_hit", LOCAL(L2, L2) | MEM(SNOOP, NONE), .min_cycles = 35 },
	[L3] = { "l3_hit", LOCAL(L3, L3) | MEM(SNOOP, NONE), .min_cycles = 70 },
	[LOCAL_DRAM] = { "local_dram", LOCAL(LOC_RAM, RAM) | MEM(SNOOP, HIT), .min_cycles = 200 },
	[REMOTE_DRAM] = { "remote_dram", REMOTE(RAM) | MEM(SNOOP, NONE), .min_cycles = 350 },
	[LOCAL_HITM] = { "local_hitm", LOCAL(L3, L3) | MEM(SNOOP, HITM), .min_cycles = 110 },
	[REMOTE_HITM] = { "remote_hitm", REMOTE(ANY_CACHE) | MEM(SNOOP, HITM), .min_cycles = 400 },
	[STORE_HIT] = { "store_l1_hit", STORE(HIT), .min_cycles = 0 },
	[STORE_MISS] = { "store_l1_miss", STORE(MISS), .min_cycles = 0 },
};

static struct {
	const char *output;
	const char *binary;
	uint64_t samples, seed, cpus, nodes, processes, hot_lines, cold_lines, hot_percent;
	uint64_t depth, numa, zstd, encoding;
} opt = { .output = "perf.data" };

static const struct {
	const char *name;
	uint64_t *value;
	uint64_t initial, min, max;
} numbers[] = {
	{ "--samples", &opt.samples, 100000, 0, UINT64_C(1) << 40 },
	{ "--seed", &opt.seed, 1, 0, UINT64_MAX },
	{ "--cpus", &opt.cpus, 64, 1, 4096 },
	{ "--nodes", &opt.nodes, 2, 1, 64 },
	{ "--processes", &opt.processes, 4, 1, 256 },
	{ "--hot-lines", &opt.hot_lines, 64, 1, 1 << 24 },
	{ "--cold-lines", &opt.cold_lines, 100000, 1, 1 << 28 },
	{ "--hot-percent", &opt.hot_percent, 10, 0, 100 },
	{ "--callchain-depth", &opt.depth, 0, 0, MAX_DEPTH },
	{ "--numa-features", &opt.numa, 1, 0, 1 },
	{ "--zstd", &opt.zstd, 0, 0, 22 },
	{ "--encoding", &opt.encoding, ENCODING_SKYLAKE, 0, ENCODING_PEER },
};

struct hot_line {
	uint64_t cumulative_weight;
	uint64_t last_writer;
	uint64_t local_hitm;
	uint64_t remote_hitm;
};

/* Lines are numbered across all processes, hot ones first. A site stands for an instruction. */
struct access {
	uint64_t line;
	uint64_t offset;
	uint64_t site;
	enum source source;
	bool locked;
	uint64_t time_ns;
	uint32_t period;
	uint32_t latency;
};

static struct writer *writer;
static struct event *loads, *stores;
static struct hot_line *hot;
static struct build_id binary_id;
static uint64_t random_state, nr_locked;
static uint64_t text_offset = PAGE, text_size = 1 << 20;

static void check(struct error *err)
{
	if (err)
		exit(error__report(err));
}

/* SplitMix64. */
static uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
	return x ^ x >> 31;
}

static uint64_t random_below(uint64_t bound)
{
	random_state += UINT64_C(0x9e3779b97f4a7c15);
	return mix(random_state) % bound;
}

static bool chance(uint64_t percent)
{
	return random_below(100) < percent;
}

static int32_t pid_of(uint64_t process)
{
	return FIRST_PID + process * opt.cpus;
}

static uint64_t text_base(uint64_t process)
{
	return 0x550000000000 + (process << 32);
}

static uint64_t heap_base(uint64_t process)
{
	return 0x700000000000 + (process << 36);
}

static uint64_t node_of(uint64_t cpu)
{
	return cpu * opt.nodes / opt.cpus;
}

static uint64_t heap_offset(uint64_t line)
{
	return line / opt.processes * LINE;
}

static uint64_t vaddr_of(uint64_t line)
{
	return heap_base(line % opt.processes) + heap_offset(line);
}

/* Heap pages are interleaved over the nodes, and no two share a frame. */
static uint64_t paddr_of(uint64_t line)
{
	uint64_t page = heap_offset(line) / PAGE * opt.processes + line % opt.processes;
	return page % opt.nodes * NODE_BYTES + (1 + page / opt.nodes) * PAGE +
	       heap_offset(line) % PAGE;
}

static uint64_t code_address(uint64_t process, uint64_t site)
{
	return text_base(process) + text_offset + mix(site + 1) % text_size;
}

static void add(struct record record)
{
	check(writer__add(writer, &record));
}

static void add_process(uint64_t process)
{
	int32_t pid = pid_of(process);
	add((struct record){ .kind = RECORD_COMM,
			     .time_ns = START_NS - 3,
			     .comm = { .pid = pid, .tid = pid, .exec = true, .name = "app" } });

	struct record map = { .kind = RECORD_MMAP, .time_ns = START_NS - 2 };
	map.mmap = (struct mmap_record){
		.pid = pid, .tid = pid, .flags = MAP_PRIVATE, .cpu_mode = PERF_RECORD_MISC_USER
	};
	struct record text = map, heap = map;
	text.mmap.start = text_base(process);
	text.mmap.size = ROUND_UP(text_offset + text_size, PAGE);
	text.mmap.prot = PROT_READ | PROT_EXEC;
	text.mmap.major = 8;
	text.mmap.inode = 4242;
	/* Brackets keep perf from running addr2line, which kills it when the file is missing. */
	text.mmap.path = opt.binary ? opt.binary : "[app]";
	add(text);
	heap.mmap.start = heap.mmap.file_offset = heap_base(process);
	heap.mmap.size = ROUND_UP(heap_offset(opt.hot_lines + opt.cold_lines) + LINE, PAGE);
	heap.mmap.prot = PROT_READ | PROT_WRITE;
	heap.mmap.path = "//anon";
	add(heap);

	for (int32_t tid = pid + 1; tid < pid_of(process + 1); tid++)
		add((struct record){
			.kind = RECORD_FORK,
			.time_ns = START_NS - 1,
			.task = { .pid = pid, .tid = tid, .parent_pid = pid, .parent_tid = pid } });
}

/* A Zipf-distributed line, in which each thread keeps to one of eight words. */
static struct access hot_access(uint64_t cpu)
{
	uint64_t low = 0, high = opt.hot_lines - 1;
	uint64_t pick = random_below(hot[high].cumulative_weight);
	while (low < high) {
		uint64_t middle = (low + high) / 2;
		if (hot[middle].cumulative_weight > pick)
			high = middle;
		else
			low = middle + 1;
	}
	struct hot_line *line = &hot[low];
	struct access access = { .line = low, .offset = cpu % 8 * 8, .site = low % 1024 * 2 };
	if (chance(35)) {
		access.source = chance(70) ? STORE_HIT : STORE_MISS;
		access.site++;
		line->last_writer = cpu;
		return access;
	}
	access.locked = low % 4 == 0 && chance(50);
	if (line->last_writer == cpu || chance(40))
		access.source = chance(50) ? L1 : LFB;
	else
		access.source =
			node_of(line->last_writer) == node_of(cpu) ? LOCAL_HITM : REMOTE_HITM;
	line->local_hitm += access.source == LOCAL_HITM;
	line->remote_hitm += access.source == REMOTE_HITM;
	return access;
}

static struct access cold_access(uint64_t cpu)
{
	static const enum source blend[] = { L1, L1, LFB,	 LFB,	     L2,
					     L3, L3, LOCAL_DRAM, LOCAL_DRAM, STORE_HIT };
	struct access access = { .line = opt.hot_lines + random_below(opt.cold_lines) };
	access.offset = random_below(8) * 8;
	access.source = blend[random_below(ARRAY_SIZE(blend))];
	access.site = 2048 + random_below(1024) * 2 + (access.source == STORE_HIT);
	if (access.source == LOCAL_DRAM && paddr_of(access.line) / NODE_BYTES != node_of(cpu))
		access.source = REMOTE_DRAM;
	return access;
}

static struct access next_access(uint64_t cpu, uint64_t time_ns)
{
	struct access access = chance(opt.hot_percent) ? hot_access(cpu) : cold_access(cpu);
	uint64_t cycles = sources[access.source].min_cycles;
	access.time_ns = time_ns;
	access.period = 1000 + random_below(1000);
	access.latency = cycles + random_below(cycles + 1);
	sources[access.source].count++;
	nr_locked += access.locked;
	return access;
}

static void add_sample(uint64_t cpu, const struct access *access)
{
	uint64_t process = access->line % opt.processes;
	uint64_t ip = code_address(process, access->site);
	/* Four paths reach each site, and they converge towards the root. */
	uint64_t path = mix(access->site * 4 + access->time_ns % 4);
	uint64_t chain[MAX_DEPTH + 1];
	chain[0] = PERF_CONTEXT_USER;
	chain[1] = ip;
	for (uint64_t above = 1; above < opt.depth; above++)
		chain[opt.depth + 1 - above] =
			code_address(process, 4096 * above + path % (above * above));

	add((struct record){
		.kind = RECORD_SAMPLE,
		.event = access->source >= STORE_HIT ? stores : loads,
		.time_ns = access->time_ns,
		.sample = { .cpu_mode = PERF_RECORD_MISC_USER,
			    .exact_ip = true,
			    .pid = pid_of(process),
			    .tid = pid_of(process) + cpu,
			    .cpu = cpu,
			    .ip = ip,
			    .time_ns = access->time_ns,
			    .vaddr = vaddr_of(access->line) + access->offset,
			    .paddr = paddr_of(access->line) + access->offset,
			    .period = access->period,
			    .data_src = sources[access->source].data_src |
					(access->locked ? MEM(LOCK, LOCKED) : 0),
			    .latency = access->latency,
			    .chain = chain,
			    .chain_len = opt.depth + 1, },
	});
}

/* Drains the CPUs' rings in turn while samples keep arriving, so that rounds overlap in time. */
static void add_samples(void)
{
	VEC(struct access) *rings = xcalloc(opt.cpus, sizeof(*rings));
	uint64_t time_ns = START_NS, remaining = opt.samples;
	for (bool last_round = false; !last_round; check(writer__flush(writer))) {
		last_round = remaining == 0;
		for (uint64_t ring = 0; ring < opt.cpus; ring++) {
			for (int i = 0; i < SAMPLES_PER_DRAIN && remaining; i++, remaining--) {
				uint64_t cpu = random_below(opt.cpus);
				time_ns += 1 + random_below(4000);
				vec__push(&rings[cpu], next_access(cpu, time_ns));
			}
			vec__for_each(access, &rings[ring])
				add_sample(ring, access);
			rings[ring].len = 0;
		}
	}
	for (uint64_t ring = 0; ring < opt.cpus; ring++)
		vec__exit(&rings[ring]);
	free(rings);
}

static struct event *add_event(struct evlist *evlist, const char *name, uint64_t config)
{
	bool first = !evlist->events.len;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = PERF_ATTR_SIZE_VER5,
		.config = config,
		.config1 = first ? 30 : 0,
		.sample_freq = 4000,
		.freq = 1,
		.precise_ip = 3,
		.inherit = 1,
		.exclude_kernel = 1,
		.sample_id_all = 1,
		.read_format = PERF_FORMAT_ID,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
			       PERF_SAMPLE_PHYS_ADDR | (opt.depth ? PERF_SAMPLE_CALLCHAIN : 0),
	};
	attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.comm_exec = attr.task = first;
	struct event *event = evlist__add(evlist, &attr, name);
	evlist__add_id(evlist, event, FIRST_ID + event->index);
	return event;
}

static void describe_machine(struct env *env)
{
	env->hostname = "synthetic";
	env->os_release = "6.1.0";
	env->cpuid = "GenuineIntel,6,85,4";
	env->nr_cpus_available = env->nr_cpus_online = opt.cpus;
	env__set_arch(env, "x86_64");
	env->memory_block_size = opt.numa ? BLOCK_BYTES : 0;
	for (uint64_t id = 0; id < opt.nodes && opt.numa; id++) {
		struct numa_node node = { .id = id,
					  .total_kb = NODE_BYTES / 1024,
					  .free_kb = NODE_BYTES / 2048 };
		for (uint64_t cpu = 0; cpu < opt.cpus; cpu++)
			if (node_of(cpu) == id)
				idset__add(&node.cpus, cpu);
		check(env__add_node(env, &node));
		env__add_memory(env, &(struct memory_range){ id * NODE_BYTES, NODE_BYTES, id });
	}
}

static void write_file(void)
{
	AUTO(evlist) *evlist = evlist__new();
	describe_machine(&evlist->env);
	loads = add_event(evlist, "cpu/mem-loads,ldlat=30/P", 0x1cd);
	stores = add_event(evlist, "cpu/mem-stores/P", 0x82d0);
	unlink(opt.output);
	check(writer__open(&(struct writer_options){ opt.output, opt.zstd }, evlist, &writer));
	if (binary_id.size)
		add((struct record){
			.kind = RECORD_BUILD_ID,
			.build_id = { binary_id, PERF_RECORD_MISC_USER, opt.binary } });
	for (uint64_t process = 0; process < opt.processes; process++)
		add_process(process);
	add_samples();
	check(writer__finish(writer));
	writer__free(writer);
}

/* Aims code addresses at a real executable segment, so that they resolve to symbols. */
static void locate_text(const char *path)
{
	struct elf_file file;
	elf_version(EV_CURRENT);
	if (!elf_file__open(&file, path))
		check(error__new("%s is not an ELF file", path));
	binary_id = file.build_id;
	vec__for_each(segment, &file.segments) {
		if (segment->p_flags & PF_X && segment->p_filesz) {
			text_offset = segment->p_offset;
			text_size = segment->p_filesz;
		}
	}
	elf_file__exit(&file);
}

static void print_totals(void)
{
	uint64_t nr_stores = sources[STORE_HIT].count + sources[STORE_MISS].count;
	printf("records=%" PRIu64 "\nloads=%" PRIu64 "\nstores=%" PRIu64 "\nlocks=%" PRIu64 "\n",
	       opt.samples, opt.samples - nr_stores, nr_stores, nr_locked);
	for (int i = 0; i < NR_SOURCES; i++)
		printf("%s=%" PRIu64 "\n", sources[i].name, sources[i].count);
	for (int rank = 1; rank <= 3; rank++) {
		struct hot_line *top = hot;
		for (struct hot_line *line = hot; line < hot + opt.hot_lines; line++)
			if (line->local_hitm + line->remote_hitm >
			    top->local_hitm + top->remote_hitm)
				top = line;
		if (top->local_hitm + top->remote_hitm == 0)
			break;
		printf("top%d_address=0x%" PRIx64 "\n", rank, vaddr_of(top - hot));
		printf("top%d_local_hitm=%" PRIu64 "\n", rank, top->local_hitm);
		printf("top%d_remote_hitm=%" PRIu64 "\n", rank, top->remote_hitm);
		top->local_hitm = top->remote_hitm = 0;
	}
}

static bool parse_option(const char *name, const char *value)
{
	if (text__equals(name, "--output"))
		return (opt.output = value);
	if (text__equals(name, "--binary"))
		return (opt.binary = value);
	for (size_t i = 0; value && i < ARRAY_SIZE(numbers); i++)
		if (text__equals(name, numbers[i].name))
			return text__to_u64(value, numbers[i].max, numbers[i].value) &&
			       *numbers[i].value >= numbers[i].min;
	return false;
}

static int usage(void)
{
	fputs("usage: synth [--output FILE] [--binary ABSOLUTE_ELF_PATH]\n", stderr);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		fprintf(stderr, "  [%s %" PRIu64 "]\n", numbers[i].name, numbers[i].initial);
	return STATUS_USAGE;
}

static void choose_encoding(void)
{
	if (opt.encoding == ENCODING_IVY_BRIDGE)
		sources[REMOTE_HITM].data_src = LOAD_HIT | MEM(LVL, REM_CCE1) | MEM(SNOOP, HITM);
	if (opt.encoding == ENCODING_PEER) {
		sources[LOCAL_HITM].data_src = LOCAL(L3, L3) | SNOOP_PEER;
		sources[REMOTE_HITM].data_src =
			MEM(OP, LOAD) | MEM(LVL, NA) | MEM(REMOTE, REMOTE) | SNOOP_PEER;
	}
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		*numbers[i].value = numbers[i].initial;
	for (int i = 1; i < argc; i += 2)
		if (!parse_option(argv[i], argv[i + 1]))
			return usage();
	if (opt.nodes > opt.cpus)
		return usage();
	if (opt.binary)
		locate_text(opt.binary);
	choose_encoding();
	random_state = opt.seed;
	hot = xcalloc(opt.hot_lines, sizeof(*hot));
	for (uint64_t i = 0, sum = 0; i < opt.hot_lines; i++)
		hot[i].cumulative_weight = sum += (UINT64_C(1) << 40) / (i + 1);
	write_file();
	print_totals();
	free(hot);
	return STATUS_DONE;
}
