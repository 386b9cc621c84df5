c2c-fix(1)

# NAME

c2c-fix - write a patch for false sharing, and measure what it gains

# EXAMPLE

```
c2c fix --build 'make -j' -- ./app
```

# SYNOPSIS

*c2c fix* [_OPTION_...] [[--] _COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Prints the advice and a unified diff for the false sharing in a recording of a
C, C++, Rust or Go program. Given a _COMMAND_, it records that first. *git apply*
and *patch -p1* take the output from the project's root.

With *--build*, it builds the original and the patched program in copies of the
project, runs them in turns, drops the changes that do not pay, and reports the
gain with an interval. Without it, only a fix that sets heap blocks apart can
be measured, through a preloaded library.

# OPTIONS

*--build* _COMMAND_
	Build with this shell command, and measure the patch.

*--apply*
	Also change the source, unless the patch was measured not to pay, could not
	be measured by *--build*, changes what the program does, or is for a file
	that has changed meanwhile.

*--root* _DIR_
	The project's folder. The default is the top of the git work tree or the
	Cargo workspace, or else the current folder.

*--metric* _REGEX_
	Compare the number that this extended regular expression last matches in
	the command's output, and not the wall time.

*--more-is-better*
	The metric is a rate or a score.

*--budget* _TIME_
	How long to run the command for in all. The default is 35 seconds, or 35
	runs if that is more. At least six pairs are always run.

*--json*
	Print one JSON document.

*-i*, *-f*, *-k*, *-v*, *--kallsyms*, *--symfs* and *--debuginfod* are as in
*c2c-report*(1).

# ENVIRONMENT

*TMPDIR*
	Where the copies of the project are made.

# EXIT STATUS

The status is 0 for every outcome, also if the patch is slower or there is
none. It is 1 if a build fails.

# SEE ALSO

*c2c*(1), *c2c-record*(1), *c2c-report*(1)
