#include "c2c/fix/result.h"

void fix_result__exit(struct fix_result *result)
{
	vec__for_each(analysis, &result->analyses)
		analysis__free(*analysis);
	vec__exit(&result->analyses);
	vec__exit(&result->proposals);
	vec__exit(&result->files);
	vec__exit(&result->warnings);
	vec__exit(&result->notes);
	arena__exit(&result->arena);
}

const char *fix_outcome__key(enum fix_outcome outcome)
{
	static const char *const keys[] = {
		[OUTCOME_NO_FIX] = "no-fix",	   [OUTCOME_UNMEASURED] = "unmeasured",
		[OUTCOME_NO_CHANGE] = "no-change", [OUTCOME_FASTER] = "faster",
		[OUTCOME_SLOWER] = "slower",
	};
	return keys[outcome];
}

char *fix_result__patch(const struct fix_result *result)
{
	AUTO_BUFFER patch = { 0 };
	vec__for_each(file, &result->files)
		patch__put_file(&patch, file->path, file->before, file->after);
	return xstrdup(buffer__text(&patch));
}
