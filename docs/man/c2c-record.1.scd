c2c-record(1)

# NAME

c2c-record - sample a program's loads and stores into perf.data

# SYNOPSIS

*c2c record* [_OPTION_...] _COMMAND_ [_ARGUMENT_...]++
*c2c record* [_OPTION_...] *-p* _PID_ | *-t* _TID_ | *-a* | *-C* _CPUS_

# EXAMPLE

Record a program from start to end, or five seconds of a running server:

```
c2c record ./app --threads 8
c2c record -p "$(pidof server)" --duration 5
c2c report
```

# DESCRIPTION

*c2c record* samples memory accesses with the best engine that works on this
machine, and says which. It follows threads, forks and execs. The command's
streams, signals and exit status pass through. Ctrl-C ends the recording with a
whole file. If the command builds its program first, as *make run* and *go test*
do, the report leaves the build out.

Options end at the first word of the command. As in perf, they may go on after
*--*, as in *c2c record -- -g -a*. A command given beside *-p*, *-t*, *-a* or
*-C* sets how long the recording lasts.

# OPTIONS

*-p*, *--pid* _PID_,...
	Attach to running processes: their threads and their descendants, both
	those that exist and those that come later. c2c says how many it covers,
	and names a descendant that it may not sample. They are left running.

*-t*, *--tid* _TID_,...
	Attach to these threads only.

*-a*, *--all-cpus*
	Sample everything on every CPU.

*-C*, *--cpu* _CPUS_
	Sample everything on these CPUs, as in 0-3,8.

*-D*, *--delay* _MS_
	Start sampling after this many milliseconds. This option and the next also
	take a unit: 500ms, 2.5s, 1m.

*--duration* _SECONDS_
	Stop after sampling for this long. A launched command then gets SIGTERM.

*--engine* _NAME_
	*auto* (the default), *timer*, *signal*, *pebs*, *ibs*, *spe* or *power*.
	A named engine that is unavailable is an error. Only *auto* falls back to
	*signal*, which needs no permission.

*-e*, *--event* _EVENT_
	A memory event or a tracepoint. *-e list* shows this machine's.

*-F*, *--freq* _HZ_
	Samples a second for each running thread, or *max*. Without it the timer
	starts at 1000 and slows down as the run grows long. Use 4000 for a run of
	under a fifth of a second.

*-c*, *--count* _PERIOD_
	Events between samples; for the timer, nanoseconds.

*-l*, *--ldlat* _CYCLES_
	With a hardware engine, sample only loads that take at least this long.

*-u*, *--all-user*
	Sample only user code. The timer always does.

*-k*, *--all-kernel*
	With a hardware engine, sample only kernel code.

*-g*, *--call-graph* fp
	Record whole call chains, by frame pointers. Without it the timer still
	records four callers of each access.

*--call-graph* dwarf[,_BYTES_]
	Record call chains that need no frame pointers, from a copy of the top 8192
	or _BYTES_ bytes of the stack. The file gets only the chains. The signal
	sampler copies 3072 bytes, and SPE records no chains.

*-m*, *--mmap-pages* _SIZE_[,_AUX_]
	Each CPU's buffer and, for Arm SPE, its AUX area. Each is in pages or has
	B, K, M or G, and is rounded up to a power of two. _SIZE_ may be left out.

*--no-heap*
	Do not track heap blocks.

*--no-probe*
	Do not read the sampled lines to see other CPUs write them. Only heavy
	contention can then be found. A hardware engine records no timer ticks.

*--no-watch*
	Do not look for hidden writers with hardware watchpoints.

*--estimate*
	Hold the program to one CPU for 20 ms in every 100, so that the report can
	estimate what a fix is worth. This slows a parallel program down.

*-o*, *--output* _FILE_
	Write to _FILE_ instead of _perf.data_. An existing one is kept as
	_FILE_.old. With *-*, the recording goes to standard output and the
	command's own output to standard error.

*-z*, *--compression-level*[=_LEVEL_]
	Compress with zstd, at level 1 unless another is given.

*-N*, *--no-buildid-cache*
	Do not copy sampled binaries into _~/.debug_.

*-v*, *--verbose*
	Say what is tried, opened and watched.

*-q*, *--quiet*
	Print only errors.

perf's *-d*, *-W*, *-T*, *-P*, *--sample-cpu* and *--phys-data* restate what c2c
does anyway, and are accepted. _from-perf.md_ lists the flags that are refused.

# EXIT STATUS

That of the command: 128 + N after signal N, 127 if it was not found, 126 if it
could not be run. 0 after *--duration*, and when there is no command. 1 if the
recording failed and the command did not, and 2 for wrong usage.

If the command died of SIGINT, or Ctrl-C cut short the *--duration* of an
attached target, c2c finishes the file and dies of that signal, so that a
shell's loop ends.

# SEE ALSO

*c2c*(1), *c2c-report*(1), *c2c-doctor*(1), _recording.md_ and _file-format.md_
in the installed documentation
