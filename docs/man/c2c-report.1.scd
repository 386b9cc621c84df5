c2c-report(1)

# NAME

c2c-report - show which data the cores fight over, and how to fix it

# EXAMPLE

```
c2c record ./app
c2c report --stdio
```

# SYNOPSIS

*c2c report* [_OPTION_...]

# DESCRIPTION

Reads a recording made by *c2c-record*(1), *perf c2c record* or *perf mem
record*, and ranks its findings. Each has a verdict (false sharing, true
sharing, mixed or unclear), the object and fields concerned, and advice. For a
hardware recording the five sections of *perf c2c report* follow.

On a terminal it opens a browser, in which *?* lists the keys. Otherwise it
prints text.

# INPUT

*-i*, *--input* _FILE_
	Read _FILE_ rather than perf.data; *-* is standard input. It may be an archive
	from *c2c-archive*(1).

*-f*, *--force*
	Read a recording, or a perf map, that belongs to another user.

*-k*, *--vmlinux* _FILE_; *--kallsyms* _FILE_
	Take kernel symbols from there.

*--symfs* _DIR_
	Look for the recorded binaries below _DIR_.

*--debuginfod*
	Fetch missing debug information from the servers in $DEBUGINFOD_URLS.

*--pid* _LIST_, *--tid* _LIST_, *--cpu* _LIST_
	Use only these samples. A list looks like 0-3,8.

*--time* _START_,_END_
	Use only this span, in seconds as *c2c-script*(1) prints them. Either end
	may be left out.

*--with-build*
	Include the compilers and other tools that a command such as *make run* ran
	to build its program. Each of the filters above implies this.

*--double-cl*
	Take each aligned pair of lines as one, for CPUs that fetch them together.

*-v*, *--verbose*
	Say more about the search for symbols.

# OUTPUT

*--stdio*
	Print text, even on a terminal.

*--json*
	Print one JSON document, which report.schema.json describes.

*--html* _FILE_
	Write a self-contained web page. It quotes source lines.

*--pprof* _FILE_
	Write a gzipped profile of contention by call stack.

*--with-arguments*
	Put the whole command in the page and the profile. Otherwise they name
	only the program, because arguments may hold passwords.

*-D*, *--dump-raw-trace*
	Print the file's records instead of a report. Samples that carry cycles,
	ref-cycles, TSC, APERF or MPERF counters also get their frequency, CPU% and
	core-busy%.

# GATE

*--fail-on* _VERDICT_[,_VERDICT_]
	Exit with 3 if a finding is *false-sharing*, *true-sharing*, *mixed* or
	*unclear*. The first two include *mixed*.

*--min-share* _SHARE_
	Let findings below _SHARE_ pass, as in 5% or 0.05, unless they add up
	to _SHARE_.

*--accept* _FILE_
	Let the findings in _FILE_ pass. A failing gate prints the line to put
	there. A mixed finding passes if each part that *--fail-on* names is
	accepted. A line that matches no finding gets a warning.

# PERF'S TABLES

*-d*, *--display* _METRIC_
	Rank lines by *tot*, *lcl*, *rmt* or *peer*.

*-c*, *--coalesce* _KEYS_
	Split a line's rows by *pid*, *tid*, *iaddr* or *dso*.

*-N*, *--node-info*
	Show more about nodes; twice for CPU lists.

*-g*, *--call-graph* [_STYLE_]
	How to print call chains, in perf's notation.

*--stats*
	Print only the list of findings and the statistics.

*--show-all*
	List every line, contended or not.

*--full-symbols*, *--no-source*
	Do not shorten symbols; leave out source lines.

*--function*
	List reading functions, and the functions that write their lines.

As in perf, *--no-show-all* undoes an earlier *--show-all*, and likewise for the
other switches of this section and *--double-cl*.

# EXIT STATUS

0 when done; 1 on failure, or for a perf file without memory samples; 2 for
wrong usage; 3 when *--fail-on* matched; 4 when it was given but the recording
is too thin to judge. That is so if the run was too short, the program failed,
had one CPU or was crowded out by other load, much of it was lost or unsampled,
or the file is cut short. The report says which.

# SEE ALSO

*c2c*(1), *c2c-record*(1), *c2c-diff*(1)
