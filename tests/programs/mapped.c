// build: cc -O2 -g
/* Prints the addresses of an inlined call and of two variables, and then its own maps. */
#include <stdio.h>

long initialised = 1;
long zeroed[4096];

__attribute__((noinline)) static void *caller(void)
{
	__asm__ volatile("");
	return __builtin_return_address(0);
}

static inline __attribute__((always_inline)) void inner(void)
{
	printf("%p\n", (void *)((char *)caller() - 1)); /* inner line */
}

int main(void)
{
	inner(); /* outer line */
	printf("%p\n%p\n", (void *)&initialised, (void *)&zeroed[4000]);
	FILE *maps = fopen("/proc/self/maps", "r");
	for (int c; maps && (c = getc(maps)) != EOF;)
		putchar(c);
	return !maps;
}

/* With -Dmain=___main the function has an internal name and a public one, as in glibc. */
#ifdef main
#undef main
int main(void) __attribute__((alias("___main")));
#endif
