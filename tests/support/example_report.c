#include "tests/support/example_report.h"

#include <linux/perf_event.h>

#include "common/base/clock.h"

enum {
	RX = 4711,
	TX = 4712,
	LINE_SIZE = 64,
};

#define LINK_STATS UINT64_C(0x55d0c8a04040)
#define POOL UINT64_C(0x55d0c9b012c0)

#define HITM_LOAD                                                            \
	(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3) | \
	 PERF_MEM_S(SNOOP, HITM))

/* These copy their arguments into the arena of the `builder` in scope. */
#define NEW(type, ...) ((type *)arena__copy(builder->arena, &(type){ __VA_ARGS__ }, sizeof(type)))
#define LIST(type, ...)                                                \
	{                                                              \
		arena__copy(builder->arena, (type[]){ __VA_ARGS__ },   \
			    sizeof((type[]){ __VA_ARGS__ })),          \
			sizeof((type[]){ __VA_ARGS__ }) / sizeof(type) \
	}

static struct process process = { .pid = RX };

struct builder {
	struct arena *arena;
	const struct example_options *options;
	const char *source;
};

static struct ids ids_from(struct builder *builder, int32_t first, size_t len)
{
	struct ids ids = { arena__new(builder->arena, int32_t, len), len };
	for (size_t i = 0; i < len; i++)
		ids.items[i] = first + i;
	return ids;
}

static const struct code_location *new_code(struct builder *builder, const char *function,
					    uint32_t line, const char *through)
{
	struct source_frames frames =
		LIST(struct source_frame,
		     { .function = function, .file = builder->source, .line = line },
		     { .function = "serve", .file = builder->source, .line = 14 },
		     { .function = "start_thread", .system = true });
	return NEW(struct code_location,
		   .site = NEW(struct site, .process = &process, .ip = 0x401000 + line),
		   .frames = frames, .own = frames.items, .through = through);
}

static struct field new_field(struct builder *builder, const char *path, uint64_t offset,
			      struct field_access access)
{
	return (struct field){
		.path = path,
		.type = "uint64_t",
		.offset = offset,
		.size = 8,
		.declared = { .file = builder->source, .line = 2 + offset / 8 },
		.writers = access.threads,
		.same_bytes = access.threads.len > 1,
		.share = access.share,
		.accesses = LIST(struct field_access, access),
	};
}

/* One sample for each use. */
static const struct line *new_samples(struct builder *builder, const struct use *uses,
				      size_t nr_uses)
{
	struct access *accesses = arena__new(builder->arena, struct access, nr_uses);
	for (size_t i = 0; i < nr_uses; i++)
		accesses[i] = (struct access){
			.vaddr = uses[i].vaddr,
			.data_src = builder->options->hardware ? HITM_LOAD : 0,
			.site = uses[i].code->site,
			.thread = uses[i].thread,
			.cpu = i % 2,
			.flags = ACCESS_READ,
			.transfer =
				builder->options->hardware ? TRANSFER_LOCAL_HITM : TRANSFER_NONE,
		};
	return NEW(struct line, .key.offset = ROUND_DOWN(accesses->vaddr, LINE_SIZE),
		   .accesses = { accesses, nr_uses });
}

/* A line that holds the object's fields, each used as its first access says. */
static struct contended_line new_line(struct builder *builder, const struct object *object,
				      const struct finding *finding)
{
	AUTO_VEC(struct use) uses = { 0 };
	AUTO_VEC(struct line_piece) pieces = { 0 };
	vec__for_each(field, &object->fields) {
		const struct field_access *access = field->accesses.items;
		vec__push(&pieces, (struct line_piece){ field->offset, field->size, field->path,
							object, field->readers, field->writers });
		vec__for_each(tid, &access->threads)
			vec__push(&uses,
				  (struct use){
					  .thread = NEW(struct thread, .tid = *tid,
							.name = "server", .process = &process),
					  .vaddr = object->vaddr + field->offset,
					  .code = access->code,
					  .offset = field->offset,
					  .size = field->size,
					  .flags = access->flags,
					  .samples = access->samples / access->threads.len,
					  .share = access->share / access->threads.len,
					  .object = object,
					  .field = field,
				  });
	}
	uint16_t end = object->fields.len * 8;
	vec__push(&pieces, (struct line_piece){ .offset = end, .size = LINE_SIZE - end });

	struct contended_line line = {
		.line = new_samples(builder, uses.items, uses.len),
		.vaddr = object->vaddr,
		.verdict = finding->verdict,
		.share = finding->share,
		.transfers = { [TRANSFER_LOCAL_HITM] = builder->options->hardware ? 40 : 0 },
		.memory_nodes = finding->memory_nodes,
		.cpu_nodes = finding->cpu_nodes,
	};
	arena__keep(builder->arena, &line.uses, &uses);
	arena__keep(builder->arena, &line.pieces, &pieces);
	return line;
}

static void finish_finding(struct builder *builder, struct finding *finding, size_t nr_lines)
{
	const struct object *object = finding->objects.items;
	finding->title = object->description;
	finding->identity = object->identity;
	finding->metric = builder->options->hardware ? METRIC_TRANSFER_CYCLES : METRIC_CPU_TIME;
	finding->probability = finding->confidence == CONFIDENCE_HIGH ? 0.99 : 0.93;
	finding->thread_share = finding->share;
	finding->memory_nodes = ids_from(builder, 0, 1);
	finding->cpu_nodes = ids_from(builder, 0, builder->options->hardware ? 2 : 1);
	for (size_t i = TIMELINE_BUCKETS / 6; i < TIMELINE_BUCKETS; i++)
		finding->timeline[i] = finding->share * (30 + i * 7 % 11);

	struct contended_line *lines = arena__new(builder->arena, struct contended_line, nr_lines);
	lines[0] = new_line(builder, object, finding);
	for (size_t i = 1; i < nr_lines; i++)
		lines[i] = (struct contended_line){ .line = lines[0].line,
						    .vaddr = object->vaddr + i * LINE_SIZE,
						    .verdict = finding->verdict };
	finding->lines.items = lines;
	finding->lines.len = nr_lines;

	const struct use *writer = lines[0].uses.items;
	const struct use *victim = writer + 1;
	finding->conflicts.len = 1;
	finding->conflicts.items = NEW(
		struct conflict, .writer = writer, .victim = victim,
		.writer_threads = writer->field->writers, .victim_threads = victim->field->writers,
		.same_bytes = writer->field == victim->field, .share = victim->share);
}

static struct finding false_sharing(struct builder *builder)
{
	const char *writer = builder->options->function ?: "rx_loop";
	struct field_access rx = { new_code(builder, writer, 8, NULL), ACCESS_WRITE,
				   ids_from(builder, RX, 1), .samples = 863, .share = 0.361 };
	struct field_access tx = { new_code(builder, "tx_loop", 11, NULL), ACCESS_WRITE,
				   ids_from(builder, TX, 1), .samples = 844, .share = 0.353 };
	struct object object = {
		.kind = OBJECT_GLOBAL,
		.name = "link_stats",
		.type = "struct link_counters",
		.description = "link_stats (struct link_counters, server.c:4)",
		.identity = "global link_stats",
		.vaddr = LINK_STATS,
		.size = 16,
		.declared = { .file = builder->source, .line = 4 },
		.fields = LIST(struct field, new_field(builder, "rx_octets", 0, rx),
			       new_field(builder, "tx_octets", 8, tx)),
	};
	struct advice advice = {
		.kind = "align-field",
		.text = "Start tx_octets on a line of its own.",
		.edits = LIST(struct edit,
			      { builder->source, 3, "_Alignas(64) uint64_t tx_octets;", NULL }),
		.patch = "+++ server.c\n@@ -3,1 +3,1 @@\n-uint64_t tx_octets;\n+_Alignas(64) "
			 "uint64_t tx_octets;",
		.size_before = 16,
		.size_after = 128,
	};
	struct finding finding = {
		.verdict = VERDICT_FALSE_SHARING,
		.confidence = CONFIDENCE_HIGH,
		.share = 0.714,
		.samples = 1707,
		.evidence = "2 threads used different bytes of the line at the same time.",
		.objects = LIST(struct object, object),
		.advice = LIST(struct advice, advice),
		.threads = ids_from(builder, RX, 2),
		.estimate = { !builder->options->hardware, 0.08, 2.1, 3.3, NULL },
	};
	finish_finding(builder, &finding, 1);
	return finding;
}

static struct finding true_sharing(struct builder *builder, const char *type, size_t nr_lines)
{
	struct field_access lock = { new_code(builder, "pool_get", 17, "pthread_mutex_lock"),
				     ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED,
				     ids_from(builder, RX, 2 + builder->options->extra_threads),
				     .samples = 143, .share = 0.06 };
	struct object object = {
		.kind = OBJECT_HEAP,
		.type = type,
		.description =
			arena__printf(builder->arena, "heap %s, from pool_new (server.c:20)", type),
		.identity = type,
		.vaddr = POOL,
		.allocated_by = new_code(builder, "pool_new", 20, NULL)->frames,
		.fields = LIST(struct field, new_field(builder, "lock", 0, lock)),
	};
	struct finding finding = {
		.verdict = VERDICT_TRUE_SHARING,
		.confidence = CONFIDENCE_MEDIUM,
		.share = 0.06,
		.samples = 143,
		.objects = LIST(struct object, object),
		.advice = LIST(struct advice,
			       { .kind = "shard",
				 .text = "Padding will not help. Give each thread a pool." }),
		.threads = lock.threads,
		.lock_wait_ns = 250 * NS_PER_MS,
	};
	finish_finding(builder, &finding, nr_lines);
	return finding;
}

static void add_findings(struct builder *builder, struct report *report)
{
	AUTO_VEC(struct finding) findings = { 0 };
	vec__push(&findings, false_sharing(builder));
	vec__push(&findings,
		  true_sharing(builder, "struct pool", 1 + builder->options->extra_lines));
	for (size_t i = 0; i < builder->options->extra_findings; i++)
		vec__push(&findings,
			  true_sharing(builder, arena__printf(builder->arena, "struct queue%zu", i),
				       1));
	arena__keep(builder->arena, &report->findings, &findings);
	if (builder->options->hardware)
		report->lines = (__typeof__(report->lines))LIST(
			struct line, *findings.items[0].lines.items[0].line);
	report->thread_traffic = (__typeof__(report->thread_traffic))LIST(
		struct thread_traffic, { RX, TX, 0.383 }, { TX, RX, 0.391 });
}

static void add_threads(struct builder *builder, struct report *report)
{
	AUTO_VEC(struct thread_summary) threads = { 0 };
	vec__push(&threads, (struct thread_summary){ RX, RX, "rx", "rx", 1200 });
	vec__push(&threads, (struct thread_summary){ RX, TX, "tx", "tx", 1191 });
	for (size_t i = 1; i <= builder->options->extra_threads; i++)
		vec__push(&threads, (struct thread_summary){
					    RX, TX + i, "worker",
					    arena__printf(builder->arena, "worker%zu", i), 1 });
	arena__keep(builder->arena, &report->threads, &threads);
}

static void make_hardware(struct builder *builder, struct report *report)
{
	report->engine = &engine_traits__pebs;
	report->sampler = NULL;
	report->tick_hz = 0;
	report->metric = METRIC_TRANSFER_CYCLES;
	report->totals.transfers[TRANSFER_LOCAL_HITM] = 80;
	report->totals.lost = 12;
	report->totals.throttled = 3;
	report->node_traffic = (__typeof__(report->node_traffic))LIST(
		struct node_traffic, { 0, 0, 1300 }, { 1, 0, 812 }, { 1, NODE_UNKNOWN, 5 });
	report->sources = (__typeof__(report->sources))LIST(struct source_count,
							    { HITM_LOAD, true, true, 80 });
	report->waits_recorded = true;
	report->lock_waits.len = 1;
	report->lock_waits.items = NEW(struct lock_wait, POOL, "pool.lock", 1500, 250 * NS_PER_MS);
	report->migrations_recorded = true;
	report->migrations = (struct migrations){ .total = 7, .across_nodes = 2 };
}

struct example_report *example_report__new(const struct example_options *options)
{
	struct example_report *example = xcalloc(1, sizeof(*example));
	struct builder builder = { &example->arena, options, options->source ?: "/src/server.c" };
	struct report *report = &example->report;
	example->lookup.machine = machine__new(&example->env, NULL);
	*report = (struct report){
		.env = &example->env,
		.lookup = &example->lookup,
		.target = "./server",
		.program = "unknown program",
		.engine = &engine_traits__timer,
		.sampler = "cpu-clock",
		.line_size = LINE_SIZE,
		.tick_hz = 1000,
		.duration_ns = 1200 * NS_PER_MS,
		.nr_cpus = 2,
		.totals = { .samples = 2391, .loads = 410, .stores = 1702 },
	};
	for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
		report->timeline[i] = 40;
	add_threads(&builder, report);
	if (options->hardware)
		make_hardware(&builder, report);
	if (options->silent) {
		report->silence = SILENCE_NO_CONTENTION;
		report->silence_text = "No contention was seen.";
	} else {
		add_findings(&builder, report);
	}
	return example;
}

void example_report__free(struct example_report *example)
{
	if (!example)
		return;
	machine__free(example->lookup.machine);
	arena__exit(&example->arena);
	free(example);
}
