#include "common/base/error.h"

#include <stdarg.h>
#include <string.h>

#include "common/base/log.h"

static void set_message(struct error *err, const char *first, const char *glue, const char *second)
{
	char *joined = xasprintf("%s%s%s", first, glue, second);
	free(err->message);
	err->message = joined;
}

struct error *error__new(const char *format, ...)
{
	struct error *err = xcalloc(1, sizeof(*err));
	va_list args;
	va_start(args, format);
	err->message = xvasprintf(format, args);
	va_end(args);
	return err;
}

struct error *error__system(int code, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *action = xvasprintf(format, args);
	va_end(args);

	struct error *err = error__new("%s: %s", action, strerror(code));
	err->code = code;
	return err;
}

struct error *error__wrap(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *context = xvasprintf(format, args);
	va_end(args);
	set_message(err, context, ": ", err->message);
	return err;
}

struct error *error__advise(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *advice = xvasprintf(format, args);
	va_end(args);
	set_message(err, err->message, "; ", advice);
	return err;
}

void error__free(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err);
}

int error__report(struct error *err)
{
	if (!err)
		return EXIT_SUCCESS;
	log__print(LOG_LEVEL_ERROR, "%s", err->message);
	error__free(err);
	return EXIT_FAILURE;
}
