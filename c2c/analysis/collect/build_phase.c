#include "c2c/analysis/collect/build_phase.h"

#include "common/base/clock.h"

/* A smaller build changes no figure, and is not worth a note. */
#define LEAST_BUILD_SHARE 0.01
/* What follows the last compiler is a program if it takes this long. Less may be only `mv`. */
#define LEAST_PROGRAM_NS (50.0 * NS_PER_MS)
/* Between compilers, as in `make check`, a program needs this share of all the time. */
#define LEAST_PROGRAM_SHARE 0.1
/* Programs with less of what the tools leave, such as `mkdir`, do not end the build. */
#define SLIGHT_SHARE 0.02
/* Without ticks, a hardware sample stands for this much time, as at the default rate. */
#define HARDWARE_SAMPLE_NS (250.0 * NS_PER_US)

enum {
	MAX_NAMES = 3
};

/* Where the CPU time went. */
struct spending {
	const struct images *images;
	const enum tool *tools;
	double *image_ns;
	struct hashmap name_ns; /* of what is no tool */
	double total_ns;
	double tools_ns;
};

static void spending__exit(struct spending *spending)
{
	free(spending->image_ns);
	hashmap__exit(&spending->name_ns);
}

static void charge(struct spending *spending, const struct thread *thread, uint64_t time_ns,
		   double cpu_ns)
{
	size_t index;
	spending->total_ns += cpu_ns;
	if (!images__find(spending->images, thread->process->pid, time_ns, &index))
		return;
	spending->image_ns[index] += cpu_ns;
	const char *name = spending->images->all.items[index].name;
	if (spending->tools[index])
		spending->tools_ns += cpu_ns;
	else
		hashmap__findnew(&spending->name_ns, (uintptr_t)name, 0)->number += cpu_ns;
}

static void measure(struct spending *spending, const struct collector *collector)
{
	spending->image_ns = xcalloc(spending->images->all.len, sizeof(double));
	vec__for_each(tick, &collector->ticks)
		charge(spending, collector->of_ticks.threads.items[tick->thread_id].thread,
		       tick->time_ns, tick->period_ns);
	vec__for_each(counted, &collector->of_hardware.threads)
		if (counted->thread && !collector->ticks.len)
			charge(spending, counted->thread, counted->thread->process->start_ns,
			       counted->samples * HARDWARE_SAMPLE_NS);
}

static double time_of_name_ns(const struct spending *spending, const struct image *image)
{
	const union hash_value *sum = hashmap__find(&spending->name_ns, (uintptr_t)image->name, 0);
	return sum ? sum->number : 0;
}

static uint64_t start_of_last_compiler_ns(const struct spending *spending)
{
	uint64_t last_ns = 0;
	for (size_t i = 0; i < spending->images->all.len; i++)
		if (spending->tools[i] == TOOL_COMPILER)
			last_ns = MAX(last_ns, spending->images->all.items[i].start_ns);
	return last_ns;
}

static bool has_program(const struct spending *spending)
{
	uint64_t last_compiler_ns = start_of_last_compiler_ns(spending);
	double large_ns = MAX(LEAST_PROGRAM_SHARE * spending->total_ns, LEAST_PROGRAM_NS);
	double afterwards_ns = 0;
	for (size_t i = 0; i < spending->images->all.len; i++) {
		const struct image *image = &spending->images->all.items[i];
		bool follows = image->start_ns >= last_compiler_ns;
		if (spending->tools[i])
			continue;
		if ((follows && image->built) || time_of_name_ns(spending, image) >= large_ns)
			return true;
		afterwards_ns += follows ? spending->image_ns[i] : 0;
	}
	return afterwards_ns >= LEAST_PROGRAM_NS;
}

/* NULL if all that is no tool is slight. */
static const struct image *find_first_program(const struct spending *spending)
{
	double slight_ns = SLIGHT_SHARE * (spending->total_ns - spending->tools_ns);
	for (size_t i = 0; i < spending->images->all.len; i++) {
		const struct image *image = &spending->images->all.items[i];
		bool matters =
			spending->image_ns[i] > 0 && time_of_name_ns(spending, image) > slight_ns;
		if (!spending->tools[i] && (image->built || matters))
			return image;
	}
	return NULL;
}

static int compare_spenders(const void *a, const void *b)
{
	const struct hash_entry *x = a;
	const struct hash_entry *y = b;
	return COMPARE(y->value.number, x->value.number)
		       ?: strcmp((const char *)x->key[0], (const char *)y->key[0]);
}

static void print_busiest(const struct hashmap *name_ns, struct buffer *text)
{
	AUTO_VEC(struct hash_entry) spenders = { 0 };
	hashmap__for_each(entry, name_ns)
		vec__push(&spenders, *entry);
	vec__sort(&spenders, compare_spenders);
	size_t count = MIN(spenders.len, (size_t)MAX_NAMES);
	for (size_t i = 0; i < count; i++) {
		const char *separator = i + 1 < count ? ", " : " and ";
		buffer__printf(text, "%s%s", i ? separator : "",
			       (const char *)spenders.items[i].key[0]);
	}
}

static char *write_note(const struct spending *spending, uint64_t program_start_ns)
{
	CLEANUP(hashmap__exit) struct hashmap name_ns = { 0 };
	double build_ns = 0;
	for (size_t i = 0; i < spending->images->all.len; i++) {
		const struct image *image = &spending->images->all.items[i];
		double cpu_ns = spending->image_ns[i];
		if (cpu_ns > 0 && (spending->tools[i] || image->end_ns <= program_start_ns)) {
			hashmap__findnew(&name_ns, (uintptr_t)image->name, 0)->number += cpu_ns;
			build_ns += cpu_ns;
		}
	}
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "Building and starting the program is left out of this report");
	if (build_ns > 0) {
		buffer__printf(&text, ": %.0f%% of the sampled time, above all in ",
			       100 * build_ns / spending->total_ns);
		print_busiest(&name_ns, &text);
	}
	return xasprintf("%s. `c2c report --with-build` includes it.", buffer__text(&text));
}

static bool shows_signs_of_build(const struct images *images, const enum tool *tools)
{
	for (size_t i = 0; i < images->all.len; i++)
		if (tools[i] || images->all.items[i].built)
			return true;
	return false;
}

static bool are_only_tools_unsampled(const struct collector *collector, const struct images *images,
				     const enum tool *tools)
{
	vec__for_each(name, &collector->unsampled_names)
		if (!toolchain__names_tool(images, tools, *name))
			return false;
	return true;
}

struct build_phase *build_phase__find(struct images *images, struct collector *collector)
{
	AUTO_FREE enum tool *tools = toolchain__classify(images);
	if (!shows_signs_of_build(images, tools))
		return NULL;
	CLEANUP(spending__exit) struct spending spending = { .images = images, .tools = tools };
	measure(&spending, collector);
	const struct image *first = has_program(&spending) ? find_first_program(&spending) : NULL;
	if (!first)
		return NULL;
	/* Tools may have had no samples, as static ones do under the signal sampler. */
	bool follows_build = first->built && first != images->all.items;
	if (!follows_build && spending.tools_ns <= LEAST_BUILD_SHARE * spending.total_ns)
		return NULL;

	struct build_phase *phase = xmalloc(sizeof(*phase));
	*phase = (struct build_phase){
		.images = *images,
		.program_start_ns = first->start_ns,
		.only_tools_unsampled = are_only_tools_unsampled(collector, images, tools),
		.note = write_note(&spending, first->start_ns),
	};
	phase->tools = TAKE(tools);
	*images = (struct images){ 0 };
	return phase;
}

void build_phase__free(struct build_phase *phase)
{
	if (!phase)
		return;
	images__exit(&phase->images);
	free(phase->tools);
	free(phase->note);
	free(phase);
}

bool build_phase__is_tool(const struct build_phase *phase, int32_t pid, uint64_t time_ns)
{
	size_t index;
	return images__find(&phase->images, pid, time_ns, &index) && phase->tools[index];
}
