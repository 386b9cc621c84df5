c2c(1)

# NAME

c2c - find the cachelines that a program's threads fight over

# SYNOPSIS

*c2c* _COMMAND_ [_OPTION_...]

# EXAMPLE

Record a program, then read which data its cores contend for and how to fix it:

```
c2c record ./app
c2c report --stdio
```

# DESCRIPTION

When one core writes to a cacheline, every other core that uses the line must
fetch it again. c2c finds the lines on which a program loses time in this way,
and names the variables in them. Each finding has a verdict:

*false sharing*
	The threads use different bytes of the line. Pad, align or reorder the data.

*true sharing*
	The threads use the same bytes. Shard the data or batch the updates.

*mixed*
	Both; the report says which fields are which.

*unclear*
	The line is contended, but too few samples tell why. Record for
	longer.

c2c uses the CPU's memory sampling where that can show a transfer. Elsewhere, as
in most virtual machines, it pauses a thread now and then and watches other CPUs
write its cacheline, which needs no root.
Build the program with *-g* to get field names and source lines.

# COMMANDS

Three letters of a command are enough. *c2c* _COMMAND_ *--help* lists its options.

*record*
	Sample a program's memory accesses into _perf.data_.

*report*
	Show the findings of a recording.

*run*
	Record and report in one step.

*fix*
	Write a patch, rebuild, and measure what it gains.

*top*
	Watch contention live.

*diff*
	Compare the findings of two recordings.

*mem*
	Profile loads and stores by memory level, symbol and object.

*script*
	Print every sample of a recording.

*archive*
	Pack a recording with its binaries, to read on another machine.

*cache*
	List or prune the binaries that are kept in _~/.debug_.

*doctor*
	Show what this machine can sample, and what blocks the rest.

# OPTIONS

*-h*, *--help*
	List the commands.

*--version*
	Print the version.

# EXIT STATUS

*0*
	Done, with or without findings.

*1*
	Failed. Standard error names the cause.

*2*
	Wrong usage.

*3*
	A finding matched *--fail-on*.

*4*
	*--fail-on* was given, but the recording is too thin to judge.

*c2c record* exits with the status of the program that it ran.

# FILES

_perf.data_
	The default recording, in the format of *perf*(1).

_~/.debug_
	The build-ID cache, shared with perf, which keeps the sampled binaries.
	See *c2c-cache*(1).

_PREFIX/share/c2c/report.schema.json_
	The JSON schema of *c2c report --json*.

_PREFIX/share/doc/c2c_
	The tutorial, the method and its limits.

# SEE ALSO

*c2c-record*(1), *c2c-report*(1), *c2c-run*(1), *c2c-fix*(1), *c2c-top*(1),
*c2c-diff*(1), *c2c-mem*(1), *c2c-script*(1), *c2c-archive*(1), *c2c-cache*(1),
*c2c-doctor*(1), *perf-c2c*(1)
