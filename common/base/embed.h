/*
 * Builds a file into the program, so that an installed c2c needs nothing beside it. The Makefile
 * must list the file as a prerequisite of the object.
 */
#pragma once

/*
 * Defines `name`, followed by a NUL, and `name_end`, which points at that NUL. Both are global,
 * because link-time optimisation may put their users in another object.
 */
#define EMBED(name, path)                                               \
	__asm__(".pushsection .rodata\n"                                \
		".globl " #name ", " #name "_end\n"                     \
		".balign 16\n" #name ":\n"                              \
		".incbin \"" path "\"\n" #name "_end:\n"                \
		".byte 0\n"                                             \
		".popsection\n");                                       \
	extern const char name[] __attribute__((visibility("hidden"))); \
	extern const char name##_end[] __attribute__((visibility("hidden")))
