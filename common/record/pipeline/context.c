#include "common/record/pipeline/context.h"

#include "common/record/channel/library_file.h"

void record_context__init(struct record_context *context, struct output *output,
			  struct preload *preload)
{
	static const struct machine_options live = { .live = true,
						     .forgetful = true,
						     .skip_symbols = true };
	const struct env *env = &output->evlist->env;
	*context = (struct record_context){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.probe_size = MIN(env__line_size(env), PROBE_MAX_BYTES),
		.nr_cpus = MAX(env->nr_cpus_online, 2),
		.arch = env->arch,
		.machine = machine__new(env, &live),
		.decoder = decoder__new(env->arch),
		.output = output,
		.preload = preload,
	};
	context->runtimes = runtimes__new(context->machine, context->decoder, output);
}

void record_context__exit(struct record_context *context)
{
	binaries__exit(&context->binaries);
	runtimes__free(context->runtimes);
	tasks__exit(&context->tasks);
	decoder__free(context->decoder);
	machine__free(context->machine);
}

bool record_context__is_in_tracker(const struct record_context *context, const struct place *place)
{
	return context->preload && place->dso && library_file__is_own_path(dso__path(place->dso));
}
