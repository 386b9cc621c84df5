#include "common/resolve/binary/jit_hint.h"

#include <fnmatch.h>

#include "common/resolve/maps.h"

#define HINT(how) "To name the generated code, " how ", and record again."

enum {
	MAX_PATTERNS = 4
};

/* Known by its program or library. Interpreters that are often embedded come last. */
static const struct jit_runtime {
	const char *binaries[MAX_PATTERNS];
	const char *hint;
} runtimes[] = {
	{ { "node", "nodejs", "node-[0-9]*", "libnode.so*" },
	  HINT("run Node with --perf-basic-prof") },
	{ { "deno" }, HINT("run Deno with --v8-flags=--perf-basic-prof") },
	{ { "libjvm.so" },
	  HINT("run Java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit") },
	/* With W^X, which is the default, its code is in a memory file, where no map applies. */
	{ { "libcoreclr.so" },
	  HINT("set DOTNET_PerfMapEnabled=1 and DOTNET_EnableWriteXorExecute=0") },
	{ { "beam.smp" }, HINT("run Erlang with +JPperf map") },
	{ { "wasmtime" }, HINT("run Wasmtime with --profile=perfmap") },
	{ { "ruby", "ruby[0-9]*", "libruby*.so*" },
	  HINT("run Ruby 3.3 or later with --yjit-perf") },
	{ { "php", "php[0-9]*", "php-fpm*", "libphp*.so" },
	  HINT("run PHP with -d opcache.jit_debug=0x10") },
	{ { "luajit*", "libluajit*.so*" }, HINT("build LuaJIT with -DLUAJIT_USE_PERFTOOLS") },
	{ { "python3.1[2-9]*", "libpython3.1[2-9]*" },
	  HINT("run Python with -X perf, or have the library that compiles it write a perf map") },
};

static bool is_part_of(const struct jit_runtime *runtime, const struct dso *dso)
{
	for (size_t i = 0; dso && i < MAX_PATTERNS && runtime->binaries[i]; i++)
		if (dso__has_code(dso) && fnmatch(runtime->binaries[i], dso__name(dso), 0) == 0)
			return true;
	return false;
}

static bool has_names(struct dso *dso)
{
	if (!dso || !dso__is_jit(dso))
		return false;
	dso__find_symbol(dso, 0);
	return dso->symbols.entries.len;
}

static const char *choose_hint(const struct span_list *spans)
{
	vec__for_each(span, spans)
		if (has_names(span->mapping->map.dso))
			return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		vec__for_each(span, spans)
			if (is_part_of(&runtimes[i], span->mapping->map.dso))
				return runtimes[i].hint;
	return HINT("have its runtime write a perf map, /tmp/perf-PID.map");
}

const char *jit_hint__for(const struct process *process)
{
	struct span_list spans = { 0 };
	spans__collect(process->maps->spans, 0, UINT64_MAX, &spans);
	const char *hint = choose_hint(&spans);
	vec__exit(&spans);
	return hint;
}
