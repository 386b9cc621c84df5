#include "common/record/pipeline/scene.h"

#include "common/record/channel/library_file.h"

void scene__init(struct scene *scene, struct output *output, struct preload *preload)
{
	static const struct machine_options live = { .live = true,
						     .forgetful = true,
						     .skip_symbols = true };
	const struct env *env = &output->evlist->env;
	*scene = (struct scene){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.probe_size = MIN(env__line_size(env), PROBE_MAX_BYTES),
		.nr_cpus = MAX(env->nr_cpus_online, 2),
		.arch = env->arch,
		.machine = machine__new(env, &live),
		.decoder = decoder__new(env->arch),
		.output = output,
		.preload = preload,
	};
	scene->runtimes = runtimes__new(scene->machine, scene->decoder, output);
}

void scene__exit(struct scene *scene)
{
	binaries__exit(&scene->binaries);
	runtimes__free(scene->runtimes);
	tasks__exit(&scene->tasks);
	decoder__free(scene->decoder);
	machine__free(scene->machine);
}

bool scene__is_in_tracker(const struct scene *scene, const struct place *place)
{
	return scene->preload && place->dso && library_file__is_own_path(dso__path(place->dso));
}
