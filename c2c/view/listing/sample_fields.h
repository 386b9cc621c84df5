/* What the raw data of a sample says, as JSON objects for `c2c script`. */
#pragma once

#include "common/event/evlist.h"
#include "common/event/sample.h"
#include "common/ui/json.h"

/* Each returns NULL if the sample has no whole payload of its kind; see payload.h. */
json_t *sample_fields__access(const struct sample *sample);
json_t *sample_fields__probe(const struct sample *sample);
json_t *sample_fields__info(const struct sample *sample);
json_t *sample_fields__block(const struct sample *sample);
json_t *sample_fields__layout(const struct sample *sample);
json_t *sample_fields__jit_code(const struct sample *sample);
json_t *sample_fields__thread_name(const struct sample *sample);
json_t *sample_fields__shape(const struct sample *sample);
json_t *sample_fields__time(const struct sample *sample);
json_t *sample_fields__node(const struct sample *sample);
json_t *sample_fields__area(const struct sample *sample);
json_t *sample_fields__frames(const struct sample *sample);

/* NULL unless the event is a tracepoint whose format is known. */
json_t *sample_fields__tracepoint(const struct event *event, const struct sample *sample);
